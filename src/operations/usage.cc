#include "planner/advisor/usage.h"

#include "common/calendar.h"
#include "maintenance/inspect.h"
#include "operations/operation.h"

namespace lakedex {
namespace {

Records RunUsage(const Workspace& work, const Record& arguments) {
  std::vector<int64_t> times;
  const int64_t days = arguments.Integer("days").value_or(advisor::UsageLog::kDefaultDays);
  auto uses = advisor::UsageLog(work.home).Uses(work.io, days, times);
  Records records;
  for (const Description& index : ListIndexes(work, arguments.Text("source"))) {
    if (!index.state) continue;
    const int64_t created = History(work, index.name).front().time_ms;
    const uint64_t scans = std::ranges::count_if(times, [&](int64_t time) { return time >= created; });
    const advisor::IndexUse use = uses[AsciiLower(index.name)];
    Record& row = records.emplace_back().Set("name", index.name).Set("source", index.state->definition.source);
    row.Set("hits", use.hits).Set("bytes_saved", use.bytes_saved).Set("bytes", index.state->Bytes());
    row.Set("recorded_scans", scans);
    if (use.hits > 0) row.Set("last_used", FormatIsoMillis(use.last_ms));
    if (scans > 0) row.Set("unused", use.hits == 0);
  }
  return records;
}

Records RunClearUsage(const Workspace& work, const Record& /*arguments*/) {
  advisor::UsageLog(work.home).Clear(work.io);
  return {Record().Set("cleared", true)};
}

}  // namespace

void AddUsageOperations(std::vector<Operation>& all) {
  using enum DataType;
  const Attributes columns = {
      {"name"},      {"source"},        {"hits", kInteger},          {"bytes_saved", kInteger}, {"bytes", kInteger},
      {"last_used"}, {"unused", kFlag}, {"recorded_scans", kInteger}};
  all.push_back({"usage", {}, {{"source"}, {"days", kInteger}}, columns, RunUsage});
  all.push_back({"clear_usage", {}, {}, {{"cleared", kFlag}}, RunClearUsage});
}

}  // namespace lakedex
