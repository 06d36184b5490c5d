#pragma once

#include "index/home.h"
#include "planner/advisor/workload.h"
#include "planner/planner.h"

namespace lakedex::advisor {

// What one scan did. It holds no value of a query or a table.
struct ScanRecord {
  ScanShape shape;
  std::vector<std::string> indexes;
  uint64_t table_rows = 0;
  // If it uses an index: about the size of its columns in the table.
  uint64_t plain_bytes = 0;
};

// `request` is that of the running scan.
ScanRecord RecordOf(const Io& io, const std::shared_ptr<const Snapshot>& snapshot, const ScanRequest& request,
                    const ScanPlan& plan);

struct IndexUse {
  uint64_t hits = 0;
  uint64_t bytes_saved = 0;
  int64_t last_ms = 0;
};

// The record of a home's queries on this machine: a file of JSON lines for each day.
class UsageLog {
 public:
  static constexpr int64_t kDefaultDays = 30;

  static constexpr int64_t kKeptDays = 90;

  explicit UsageLog(const Home& home);

  // For a scan that delivered `rows` and read `bytes`. A failure is only a warning.
  void Add(const Io& io, const ScanRecord& record, uint64_t rows, uint64_t bytes) const;
  // These two read the last `days`, and pass over damaged lines. The names are in lower case.
  std::map<std::string, IndexUse> Uses(const Io& io, int64_t days, std::vector<int64_t>& scan_times) const;
  // A query for each shape of scan, weighted by how often it ran.
  Workload AsWorkload(const Io& io, int64_t days) const;
  // The sources of all recorded scans, and how often each was read.
  std::map<std::string, uint64_t> Sources(const Io& io) const;
  void Clear(const Io& io) const;
  const std::string& folder() const { return folder_; }

 private:
  void ForEachLine(const Io& io, int64_t days, const std::function<void(const Json&)>& visit) const;

  std::string folder_;
};

}  // namespace lakedex::advisor
