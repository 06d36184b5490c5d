#include "operations/operation.h"

namespace lakedex {
namespace {

Records RunRefresh(const Workspace& work, const Record& arguments) {
  const auto mode = static_cast<RefreshMode>(Choice("mode", arguments.Text("mode"), {"incremental", "full", "quick"}));
  return RecordsOf({Refresh(work, arguments.Text("name"), mode, arguments.Text("source"))});
}

Records RunOptimize(const Workspace& work, const Record& arguments) {
  const bool is_full = Choice("mode", arguments.Text("mode"), {"quick", "full"}) == 1;
  return RecordsOf({Optimize(work, arguments.Text("name"), is_full ? 1 : SIZE_MAX)});
}

Records RunVacuum(const Workspace& work, const Record& arguments) {
  using enum VacuumOptions::Removal;
  return RecordsOf({Vacuum(work, arguments.Text("name"),
                           {arguments.Real("grace").value_or(kDefaultGraceSeconds), arguments.Flag("dry_run"),
                            arguments.Flag("spare_deleted") ? kAfterGrace : kAtOnce})});
}

Records RunMaintain(const Workspace& work, const Record& arguments) {
  const int64_t max_runs = arguments.Integer("max_runs").value_or(Policy::kDefaultMaxRuns);
  if (max_runs < 1) Fail(ErrorKind::kUsage, "max_runs must be at least 1.");
  return RecordsOf(Maintain(work, arguments.Text("name"),
                            {arguments.Real("max_uncovered").value_or(0), static_cast<size_t>(max_runs),
                             arguments.Real("grace").value_or(kDefaultGraceSeconds)}));
}

Records RunDelete(const Workspace& work, const Record& arguments) {
  return RecordsOf({Delete(work, arguments.Text("name"))});
}

Records RunRestore(const Workspace& work, const Record& arguments) {
  return RecordsOf({Restore(work, arguments.Text("name"))});
}

Records RunVerify(const Workspace& work, const Record& arguments) {
  const Verification found = Verify(work, arguments.Text("name"), arguments.Flag("repair"));
  return {Record()
              .Set("name", found.name)
              .Set("ok", found.problems.empty())
              .Set("problems", found.problems)
              .Set("repaired", found.repaired)};
}

}  // namespace

void AddUpkeepOperations(std::vector<Operation>& all) {
  using enum DataType;
  const auto add = [&](std::string_view name, Attributes options, decltype(Operation::run) run) {
    all.push_back({name, {kIndexName}, std::move(options), OutcomeColumns(), run});
  };
  add("refresh_index", {{"mode"}, {"source"}}, RunRefresh);
  add("optimize_index", {{"mode"}}, RunOptimize);
  add("vacuum_index", {{"grace", kReal}, {"dry_run", kFlag}, {"spare_deleted", kFlag}}, RunVacuum);
  add("maintain_index", {{"max_uncovered", kReal}, {"max_runs", kInteger}, {"grace", kReal}}, RunMaintain);
  all.back().columns.push_back({"seconds", kReal});
  add("delete_index", {}, RunDelete);
  add("restore_index", {}, RunRestore);
  const Attributes verified = {{"name"}, {"ok", kFlag}, {"problems", kTexts}, {"repaired", kTexts}};
  all.push_back({"verify_index", {kIndexName}, {{"repair", kFlag}}, verified, RunVerify});
}

}  // namespace lakedex
