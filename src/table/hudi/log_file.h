#pragma once

#include <memory>

#include "common/scalar.h"
#include "storage/store.h"

namespace lakedex::hudi {

// An ordering value, as a delete block holds it.
struct WrappedValue {
  // The branches of the format's union.
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kDate,
    kDecimal,
    kTimeMicros,
    kTimestampMicros,
    kLocalDate
  };

  Kind kind;
  Scalar value;

  // Hudi gives this to what has no ordering value.
  bool IsDefault() const { return kind == Kind::kNull || (kind == Kind::kInt && value.integer() == 0); }
};

// A key that a delete block removes.
struct DeletedKey {
  std::string key;
  // One for each ordering field. Empty if it removes the key whatever its ordering.
  std::vector<WrappedValue> ordering;
};

struct LogBlock {
  // The format's numbers.
  enum class Kind : uint8_t { kCommand = 0, kDeletes = 1, kAvro = 3, kParquet = 5, kChanges = 6 };

  Kind kind;
  // For a command, the instant that it rolls back.
  std::string instant;
  std::shared_ptr<const std::string> schema;
  bool is_partial = false;
  // It repeats earlier blocks.
  bool is_compacted = false;
  // Of its content.
  uint64_t offset = 0;
  uint64_t size = 0;

  // The records of a data block, as an Avro or a Parquet file.
  std::string AsFile(Store& store, const std::string& path) const;
  std::vector<DeletedKey> DeletedKeys(Store& store, const std::string& path) const;
};

struct LogFile {
  // Without the broken ones, which failed writes leave.
  std::vector<LogBlock> blocks;

  explicit LogFile(std::string_view bytes);
  size_t MemoryBytes() const;
};

}  // namespace lakedex::hudi
