#include "capi/open.h"

#include <algorithm>
#include <array>
#include <map>

#include "capi/extension.h"
#include "capi/failure.h"

namespace lakedex::capi {
namespace {

using Settings = std::map<std::string, Value>;

constexpr const char* kAllowUnsigned = "allow_unsigned_extensions";
// These would keep the extension out, so they are set after it. The lock sorts last.
constexpr std::array kRestrictions = {"disabled_filesystems", "enable_external_access", "lock_configuration"};

std::string TextOf(const Value& value) {
  return OwnedText(duckdb_get_varchar(value.get())).get();
}

std::shared_ptr<Database> OpenDatabase(const char* path, const Settings& settings) {
  // Without it DuckDB would open one file twice in a process, and damage it. It stays until the process ends.
  static duckdb_instance_cache open_files = duckdb_create_instance_cache();
  Owned<duckdb_config, duckdb_destroy_config> config;
  if (duckdb_create_config(config.address()) != DuckDBSuccess) throw FailureOfDuckDB(nullptr);
  for (const auto& [name, value] : settings) {
    if (duckdb_set_config(config.get(), name.c_str(), TextOf(value).c_str()) != DuckDBSuccess) {
      throw Failure(LAKEDEX_USAGE, "DuckDB does not take this value for the option ", Quote(name), ".");
    }
  }
  duckdb_set_config(config.get(), kAllowUnsigned, "true");
  auto database = std::make_shared<Database>();
  char* error = nullptr;
  if (duckdb_get_or_create_from_cache(open_files, path, database->address(), config.get(), &error) == DuckDBSuccess) {
    return database;
  }
  const OwnedText owned_error(error);
  if (error != nullptr && std::string_view(error).starts_with("Connection Error")) {
    throw Failure(LAKEDEX_USAGE, "This process has the database ", Quote(path == nullptr ? "" : path),
                  " open already. Make a second connection from the first one.");
  }
  throw FailureOfDuckDB(error);
}

}  // namespace

std::shared_ptr<Session> Open(const char* path, const Members& options) {
  RequireOurDuckDB();
  RequireNames(options, "option");
  Settings at_start;
  Settings of_lakedex;
  Settings restrictions;
  bool allows_unsigned = false;
  for (const auto& [given_name, value] : options) {
    const std::string name = AsciiLower(given_name);
    if (value.is_null()) continue;
    if (name == kAllowUnsigned) allows_unsigned = duckdb_get_bool(value.get());
    if (name == "home" || name.starts_with("lakedex_")) {
      of_lakedex.emplace(name == "home" ? "lakedex_home" : name, value);
    } else {
      (std::ranges::count(kRestrictions, name) > 0 ? restrictions : at_start).emplace(name, value);
    }
  }
  auto session = std::make_shared<Session>(OpenDatabase(path, at_start));
  LoadExtension(session);
  if (!allows_unsigned) Run(session, Concat("SET ", kAllowUnsigned, " = false"));
  for (const Settings* settings : {&of_lakedex, &restrictions}) {
    for (const auto& [name, value] : *settings) {
      Run(session, Concat("SET GLOBAL ", Quoted(name, '"'), " = ?"), {{"", value}});
    }
  }
  return session;
}

}  // namespace lakedex::capi
