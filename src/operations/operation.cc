#include "operations/operation.h"

namespace lakedex {

Records Operation::Run(const Workspace& work, const Record& arguments) const {
  for (const Attribute& parameter : parameters) {
    if (arguments.Find(parameter.name) == nullptr)
      Fail(ErrorKind::kUsage, "The ", parameter.hint, " must not be NULL.");
  }
  return run(work, arguments);
}

Attributes OutcomeColumns() {
  using enum DataType;
  return {{"name"},      {"version", kInteger}, {"changed", kFlag}, {"files", kInteger}, {"bytes", kInteger},
          {"operation"}, {"message"},           {"rows", kInteger}};
}

Records RecordsOf(const std::vector<Outcome>& outcomes) {
  Records records;
  for (const Outcome& done : outcomes) {
    Record& row = records.emplace_back().Set("name", done.name).Set("version", done.version);
    row.Set("changed", done.changed).Set("files", done.files).Set("bytes", done.bytes);
    row.Set("operation", done.operation).Set("message", done.message).Set("rows", done.rows);
    row.Set("seconds", done.seconds);
  }
  return records;
}

}  // namespace lakedex
