#include <ranges>

#include "duckdb/functions/create_options.h"
#include "duckdb/functions/operation.h"
#include "duckdb/values.h"
#include "maintenance/lookup.h"

namespace lakedex::duck {
namespace {

using Outcomes = std::vector<Outcome>;

std::string NameOf(const Arguments& arguments) {
  return arguments.Text(0, "index name");
}

// The place of the mode among `modes`. The first is the default.
size_t ModeOf(const Arguments& arguments, const std::vector<std::string>& modes) {
  const std::string mode = AsciiLower(arguments.Text("mode"));
  const auto found = mode.empty() ? modes.begin() : std::ranges::find(modes, mode);
  if (found == modes.end()) {
    Fail(ErrorKind::kUsage, "The mode ", Quote(arguments.Text("mode")), " is unknown. Use one of: ", Join(modes, ", "),
         ".");
  }
  return found - modes.begin();
}

// A number with a decimal comma is silently text, so the user must see what the reader made of the files.
std::string DetectedTypes(const Workspace& work, const CreateOptions& options) {
  constexpr size_t kMostShown = 50;
  const Definition definition = OpenIndex(work, options.name).state.definition;
  if (definition.format != "csv" && definition.format != "json") return "";
  const auto table = OpenTableOf(work.io, definition);
  const std::vector<Field>& columns = table->schema().columns;
  std::vector<std::string> shown;
  for (const Field& column : columns | std::views::take(kMostShown)) {
    shown.push_back(Concat(SqlName(column.name), " ", TypeOf(column).ToString()));
  }
  if (columns.size() > kMostShown) shown.push_back(Concat("and ", columns.size() - kMostShown, " more"));
  return Concat(" The columns were read as: ", Join(shown, ", "),
                ". If a type is wrong, create the index again with the option ",
                definition.format == "csv" ? "types, decimal_separator, thousands, nullstr" : "columns",
                ", dateformat or timestampformat.");
}

Outcomes RunCreate(const Workspace& work, const Arguments& arguments) {
  CreateOptions options = CreateOptionsOf(NameOf(arguments), arguments);
  options.if_not_exists = arguments.Flag("if_not_exists");
  options.replace = arguments.Flag("replace");
  Outcome created = Create(work, options);
  if (created.changed) created.message += DetectedTypes(work, options);
  return {created};
}

Outcomes RunRefresh(const Workspace& work, const Arguments& arguments) {
  const auto mode = static_cast<RefreshMode>(ModeOf(arguments, {"incremental", "full", "quick"}));
  return {Refresh(work, NameOf(arguments), mode, arguments.Text("source"))};
}

Outcomes RunOptimize(const Workspace& work, const Arguments& arguments) {
  return {Optimize(work, NameOf(arguments), ModeOf(arguments, {"quick", "full"}) == 0 ? SIZE_MAX : 1)};
}

Outcomes RunVacuum(const Workspace& work, const Arguments& arguments) {
  using Removal = VacuumOptions::Removal;
  return {Vacuum(work, NameOf(arguments),
                 {arguments.Real("grace").value_or(kDefaultGraceSeconds), arguments.Flag("dry_run"),
                  arguments.Flag("spare_deleted") ? Removal::kAfterGrace : Removal::kAtOnce})};
}

Outcomes RunMaintain(const Workspace& work, const Arguments& arguments) {
  const int64_t max_runs = arguments.Integer("max_runs").value_or(Policy::kDefaultMaxRuns);
  if (max_runs < 1) Fail(ErrorKind::kUsage, "max_runs must be at least 1.");
  return Maintain(work, NameOf(arguments),
                  {arguments.Real("max_uncovered").value_or(0), static_cast<size_t>(max_runs),
                   arguments.Real("grace").value_or(kDefaultGraceSeconds)});
}

std::vector<Row> RunVerify(const Workspace& work, const Arguments& arguments) {
  const Verification found = Verify(work, NameOf(arguments), arguments.Flag("repair"));
  return {{TextValue(found.name), Value::BOOLEAN(found.problems.empty()), TextList(found.problems),
           TextList(found.repaired)}};
}

}  // namespace

void RegisterMaintenanceFunctions(db::ExtensionLoader& loader) {
  const Columns columns = {{"name", kText},     {"version", kInteger}, {"changed", kFlag}, {"files", kInteger},
                           {"bytes", kInteger}, {"operation", kText},  {"message", kText}, {"rows", kInteger}};
  const auto add = [&](const char* name, size_t positional, NamedParameters named,
                       Outcomes (*run)(const Workspace&, const Arguments&)) {
    const auto to_rows = [run](const Workspace& work, const Arguments& arguments) {
      std::vector<Row> rows;
      for (const Outcome& done : run(work, arguments)) {
        rows.push_back({TextValue(done.name), Value::BIGINT(done.version), Value::BOOLEAN(done.changed),
                        Number(done.files), Number(done.bytes), Value(done.operation), TextValue(done.message),
                        Number(done.rows)});
      }
      return rows;
    };
    RegisterOperation(loader, {name, positional, std::move(named), columns, to_rows});
  };
  NamedParameters of_create = CreateParameters();
  of_create.insert(of_create.end(), {{"if_not_exists", kFlag}, {"replace", kFlag}});
  add("lakedex_create_index", 2, of_create, RunCreate);
  add("lakedex_refresh_index", 1, {{"mode", kText}, {"source", kText}}, RunRefresh);
  add("lakedex_optimize_index", 1, {{"mode", kText}}, RunOptimize);
  add("lakedex_vacuum_index", 1, {{"grace", kReal}, {"dry_run", kFlag}, {"spare_deleted", kFlag}}, RunVacuum);
  add("lakedex_maintain_index", 1, {{"max_uncovered", kReal}, {"max_runs", kInteger}, {"grace", kReal}}, RunMaintain);
  add("lakedex_delete_index", 1, {},
      [](const Workspace& work, const Arguments& given) { return Outcomes{Delete(work, NameOf(given))}; });
  add("lakedex_restore_index", 1, {},
      [](const Workspace& work, const Arguments& given) { return Outcomes{Restore(work, NameOf(given))}; });
  add("lakedex_purge_index", 1, {{"dry_run", kFlag}}, [](const Workspace& work, const Arguments& given) {
    return Outcomes{Purge(work, NameOf(given), given.Flag("dry_run"))};
  });
  add("lakedex_purge_table", 1, {{"dry_run", kFlag}}, [](const Workspace& work, const Arguments& given) {
    return PurgeTable(work, given.Text(0, "source"), given.Flag("dry_run"));
  });
  RegisterOperation(loader,
                    {"lakedex_verify_index",
                     1,
                     {{"repair", kFlag}},
                     {{"name", kText}, {"ok", kFlag}, {"problems", TextListType()}, {"repaired", TextListType()}},
                     RunVerify});
}

}  // namespace lakedex::duck
