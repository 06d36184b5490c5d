#include "operations/operation.h"
#include "planner/matching_files.h"
#include "table/open.h"

namespace lakedex {
namespace {

Records RunFiles(const Workspace& work, const Record& arguments) {
  const TextPairs options = arguments.Pairs("options");
  const Source source{.path = arguments.Text("source"),
                      .format = arguments.Text("format"),
                      .options = {options.begin(), options.end()},
                      .may_guess_version = work.engine.guesses_versions()};
  const auto snapshot = OpenTable(work.io, source, {.id = arguments.Integer("snapshot")});
  Condition condition = work.engine.ParseCondition(arguments.Text("where"), snapshot->schema().columns);
  Records records;
  for (const auto& file :
       MatchingFiles(work.io, work.home, snapshot, std::move(condition), work.engine.plan_options())) {
    const FileDeletes deletes = snapshot->DeletesOf(work.io, *file);
    records.emplace_back().Set("path", file->path).Set("bytes", file->bytes).Set("has_deletes", !deletes.empty());
  }
  return records;
}

}  // namespace

void AddFileOperations(std::vector<Operation>& all) {
  using enum DataType;
  all.push_back({"files",
                 {kSource, {"where", kText, "condition"}},
                 {{"snapshot", kInteger}, {"format"}, {"options", kReaderOptions}},
                 {{"path"}, {"bytes", kInteger}, {"has_deletes", kFlag}},
                 RunFiles});
}

}  // namespace lakedex
