#include "maintenance/audit.h"
#include "operations/operation.h"

namespace lakedex {
namespace {

Records RunPurgeIndex(const Workspace& work, const Record& arguments) {
  return RecordsOf({Purge(work, arguments.Text("name"), arguments.Flag("dry_run"))});
}

Records RunPurgeTable(const Workspace& work, const Record& arguments) {
  return RecordsOf(PurgeTable(work, arguments.Text("source"), arguments.Flag("dry_run")));
}

Records RunAudit(const Workspace& work, const Record& arguments) {
  Records records;
  for (const Finding& found : Audit(work, arguments.Text("source"), arguments.Text("where"))) {
    Record& row = records.emplace_back().Set("name", found.name).Set("state", found.state);
    row.Set("location", found.location).Set("matches", found.matches).Set("message", found.message);
  }
  return records;
}

}  // namespace

void AddErasureOperations(std::vector<Operation>& all) {
  using enum DataType;
  all.push_back({"purge_index", {kIndexName}, {{"dry_run", kFlag}}, OutcomeColumns(), RunPurgeIndex});
  all.push_back({"purge_table", {kSource}, {{"dry_run", kFlag}}, OutcomeColumns(), RunPurgeTable});
  const Attributes findings = {{"name"}, {"state"}, {"location"}, {"matches", kInteger}, {"message"}};
  all.push_back({"audit", {kSource, {"where", kText, "condition"}}, {}, findings, RunAudit});
}

}  // namespace lakedex
