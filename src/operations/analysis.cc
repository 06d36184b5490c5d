#include <cmath>

#include "operations/operation.h"
#include "planner/analyze.h"
#include "table/parse_term.h"

namespace lakedex {
namespace {

Records RunAnalyze(const Workspace& work, const Record& arguments) {
  if (!arguments.Has("columns")) Fail(ErrorKind::kUsage, "Name the columns to analyze, as a list such as ['id'].");
  const TextPairs options = arguments.Pairs("options");
  const auto snapshot =
      OpenTable(work.io, {arguments.Text("source"), arguments.Text("format"), {options.begin(), options.end()}});
  Records records;
  for (const std::string& name : arguments.List("columns")) {
    const Field column = ParseTerm(snapshot->schema(), name);
    const Analysis found = Analyze(work.io, *snapshot, column);
    Record& row = records.emplace_back().Set("column", column.name).Set("files", found.files);
    row.Set("bounded_files", found.bounded_files).Set("average_files", found.average_files);
    row.Set("most_files", found.most_files).Set("average_bytes", int64_t{std::llround(found.average_bytes)});
    row.Set("text", AnalysisText(found, column, [&](const Scalar& value) { return work.engine.Show(value, column); }));
  }
  return records;
}

}  // namespace

void AddAnalysisOperations(std::vector<Operation>& all) {
  using enum DataType;
  const Attributes columns = {{"column"},
                              {"files", kInteger},
                              {"bounded_files", kInteger},
                              {"average_files", kReal},
                              {"most_files", kInteger},
                              {"average_bytes", kInteger},
                              {"text"}};
  all.push_back(
      {"analyze", {kSource}, {{"columns", kTexts}, {"format"}, {"options", kReaderOptions}}, columns, RunAnalyze});
}

}  // namespace lakedex
