// The functions of lakedex.h that take a connection.

#include "capi/failure.h"
#include "capi/open.h"
#include "capi/stream.h"
#include "capi/values.h"

using namespace lakedex::capi;

struct lakedex_connection {
  std::shared_ptr<Session> session;
};

namespace lakedex::capi {
namespace {

struct Argument {
  const char* name;
  const char* text;
};

const std::shared_ptr<Session>& SessionOf(lakedex_connection* connection) {
  return Required(connection, "connection")->session;
}

void Deliver(lakedex_connection* connection, const std::string& script, const Members& parameters, Delivery delivery,
             ArrowArrayStream* out) {
  if (out == nullptr) return Run(SessionOf(connection), script, parameters);
  StreamRows(SessionOf(connection), script, parameters, delivery, *out);
}

// `function` is the C function, whose name the SQL function shares.
lakedex_code Call(const char* function, lakedex_connection* connection, std::initializer_list<Argument> arguments,
                  const lakedex_values* options, ArrowArrayStream* out) {
  if (out != nullptr) *out = {};
  return Guarded([&] {
    std::vector<std::string> slots;
    Members parameters;
    for (const auto& [name, text] : arguments) {
      slots.emplace_back("?");
      parameters.push_back({"", TextValue(Required(text, name))});
    }
    RequireNames(MembersOf(options), "option");
    for (const auto& [name, value] : MembersOf(options)) {
      slots.push_back(Quoted(name, '"') + " := ?");
      parameters.push_back({"", value});
    }
    // Qualified, so that neither the search path nor a macro of the same name redirects the call.
    const std::string sql = Concat("FROM system.main.", function, "(", Join(slots, ", "), ")");
    Deliver(connection, sql, parameters, Delivery::kAtOnce, out);
  });
}

}  // namespace
}  // namespace lakedex::capi

lakedex_code lakedex_open(const char* path, const lakedex_values* options, lakedex_connection** out) {
  return Guarded([&] {
    *Required(out, "out") = nullptr;
    *out = new lakedex_connection{Open(path, MembersOf(options))};
  });
}

lakedex_code lakedex_connect(lakedex_connection* connection, lakedex_connection** out) {
  return Guarded([&] {
    *Required(out, "out") = nullptr;
    *out = new lakedex_connection{std::make_shared<Session>(SessionOf(connection)->database())};
  });
}

void lakedex_close(lakedex_connection* connection) {
  delete connection;
}

lakedex_code lakedex_cancel(lakedex_connection* connection) {
  return Guarded([&] { SessionOf(connection)->Cancel(); });
}

lakedex_code lakedex_resume(lakedex_connection* connection) {
  return Guarded([&] { SessionOf(connection)->Resume(); });
}

lakedex_code lakedex_query(lakedex_connection* connection, const char* sql, const lakedex_values* parameters,
                           ArrowArrayStream* out) {
  if (out != nullptr) *out = {};
  return Guarded([&] { Deliver(connection, Required(sql, "sql"), MembersOf(parameters), Delivery::kAsRead, out); });
}

lakedex_code lakedex_enable(lakedex_connection* connection) {
  return lakedex_query(connection, "SET lakedex_enabled = true", nullptr, nullptr);
}

lakedex_code lakedex_disable(lakedex_connection* connection) {
  return lakedex_query(connection, "SET lakedex_enabled = false", nullptr, nullptr);
}

lakedex_code lakedex_record_usage(lakedex_connection* connection, bool on) {
  return lakedex_query(connection, on ? "SET lakedex_record_usage = true" : "SET lakedex_record_usage = false", nullptr,
                       nullptr);
}

lakedex_code lakedex_create_index(lakedex_connection* connection, const char* name, const char* source,
                                  const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}, {"source", source}}, options, out);
}

lakedex_code lakedex_refresh_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                   ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_optimize_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_delete_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_restore_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                   ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_vacuum_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_purge_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                 ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_purge_table(lakedex_connection* connection, const char* source, const lakedex_values* options,
                                 ArrowArrayStream* out) {
  return Call(__func__, connection, {{"source", source}}, options, out);
}

lakedex_code lakedex_audit(lakedex_connection* connection, const char* source, const char* where,
                           const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {{"source", source}, {"where", where}}, options, out);
}

lakedex_code lakedex_files(lakedex_connection* connection, const char* source, const char* where,
                           const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {{"source", source}, {"where", where}}, options, out);
}

lakedex_code lakedex_maintain_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_verify_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                  ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_indexes(lakedex_connection* connection, const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {}, options, out);
}

lakedex_code lakedex_describe_index(lakedex_connection* connection, const char* name, const lakedex_values* options,
                                    ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_history(lakedex_connection* connection, const char* name, const lakedex_values* options,
                             ArrowArrayStream* out) {
  return Call(__func__, connection, {{"name", name}}, options, out);
}

lakedex_code lakedex_status(lakedex_connection* connection, const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {}, options, out);
}

lakedex_code lakedex_explain(lakedex_connection* connection, const char* query, const lakedex_values* options,
                             ArrowArrayStream* out) {
  return Call(__func__, connection, {{"query", query}}, options, out);
}

lakedex_code lakedex_why_not(lakedex_connection* connection, const char* query, const lakedex_values* options,
                             ArrowArrayStream* out) {
  return Call(__func__, connection, {{"query", query}}, options, out);
}

lakedex_code lakedex_what_if(lakedex_connection* connection, const char* query, const char* source,
                             const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {{"query", query}, {"source", source}}, options, out);
}

lakedex_code lakedex_analyze(lakedex_connection* connection, const char* source, const lakedex_values* options,
                             ArrowArrayStream* out) {
  return Call(__func__, connection, {{"source", source}}, options, out);
}

lakedex_code lakedex_advise(lakedex_connection* connection, const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {}, options, out);
}

lakedex_code lakedex_usage(lakedex_connection* connection, const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {}, options, out);
}

lakedex_code lakedex_clear_usage(lakedex_connection* connection, const lakedex_values* options, ArrowArrayStream* out) {
  return Call(__func__, connection, {}, options, out);
}
