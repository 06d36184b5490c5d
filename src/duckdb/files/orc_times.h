#pragma once

#include "duckdb/compat/api.h"
#include "table/orc/far_times.h"

namespace lakedex::duck {

// Turns the seconds that Arrow has read for an ORC file's far times into timestamps, of microseconds. For one thread.
class OrcTimes {
 public:
  // `schema` is that of all columns, with or without the far times.
  OrcTimes(ClientContext& context, std::unique_ptr<orc::FarTimes> file, const ArrowSchema& schema);

  const orc::FarTimes& file() const { return *file_; }
  void RestoreTypes(ArrowSchema& schema) const;
  // For a stripe that was read with the top-level columns at `selected`.
  void Restore(size_t stripe, const std::vector<int64_t>& selected, ArrowSchema& schema, ArrowArray& rows);

 private:
  void RestoreValues(const orc::FarTimes::Stripe& stripe, uint64_t column, ArrowArray& array);
  // A connection that is in this zone, or null for UTC.
  ClientContext* InZone(const std::string& zone);

  ClientContext& context_;
  std::unique_ptr<orc::FarTimes> file_;
  // Of the top-level columns, in ORC.
  std::vector<uint64_t> ids_;
  std::unique_ptr<db::Connection> zoned_;
};

bool HasTimestamp(const ArrowSchema& schema);

}  // namespace lakedex::duck
