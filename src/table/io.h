#pragma once

#include <functional>
#include <set>
#include <span>

#include "common/bitmap.h"
#include "common/cache.h"
#include "common/remedy.h"
#include "storage/known_damage.h"
#include "storage/store.h"
#include "table/data_file.h"

namespace lakedex {

// What to make of a file that lacks a wanted column.
enum class MissingColumnPolicy : uint8_t {
  // It gets its partition value, its default, or NULL.
  kFill,
  // The same, but a file with no field ids at all is refused: for a table without a name mapping.
  kFillIfIdentified,
  // For delete files.
  kRefuse,
};

inline MissingColumnPolicy MissingColumnPolicyOf(const Schema& schema) {
  return schema.has_name_mapping ? MissingColumnPolicy::kFill : MissingColumnPolicy::kFillIfIdentified;
}

// What a file says about itself.
struct FileDescription {
  // Identified by name.
  std::vector<Field> columns;
  std::optional<uint64_t> rows;
  // For a text file: what decides which values its text gives, but for the columns' types and `quoting`.
  std::string dialect;
  // Quotes, escapes and line ends, which the engine's own reader detects for each of many files.
  std::string quoting;
  // The options dateformat and timestampformat, where they were detected.
  ReaderOptions time_formats;
  // The ids of the columns in which no value was seen, so that their types are only a fallback.
  std::set<int> valueless;
  // Whether the types may have been detected from only the start of the file.
  bool is_sampled = false;
};

// What a file's footer says of one column in each row group. `values` bounds all but NULL and NaN.
struct ColumnChunks {
  struct Chunk {
    uint64_t rows = 0;
    // Before and after compression.
    uint64_t plain_bytes = 0;
    uint64_t stored_bytes = 0;
    Range values;
  };

  std::vector<Chunk> chunks;

  size_t MemoryBytes() const { return chunks.size() * sizeof(Chunk); }
};

struct CatalogTable {
  // In the form that the host takes as a source.
  std::string name;
  std::string metadata_path;
};

// What the core needs from the engine that it runs in, to read tables. Thread-safe.
class Host {
 public:
  using RowVisitor = std::function<void(uint64_t position, std::span<const Scalar> row)>;

  virtual ~Host() = default;

  // Visits every row of a file in order. A column is a scalar, or a struct with one field, down to a scalar.
  virtual void ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                        const RowVisitor& visit) = 0;
  // Visits every row as a JSON object, without its NULL fields. The columns hold texts, integers and booleans.
  virtual void ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                          const std::function<void(std::string_view json)>& visit) = 0;
  virtual FileDescription Describe(const DataFile& file) = 0;
  // `left`, with a type that holds the values of both.
  virtual Field CommonType(const Field& left, const Field& right) = 0;
  // Tells the user, unless a warning with this cause was given before.
  virtual void Warn(const std::string& cause, const std::string& message) = 0;
  // Throws kInterrupted if the user asked to stop.
  virtual void CheckInterrupt() = 0;
  virtual size_t threads() = 0;

  // How this engine's users write a remedy.
  virtual std::string Spell(const Remedy& remedy) { return SpellAsCommand(remedy); }
  // Names all that decides which dates and timestamps it reads where calendars differ: see
  // PrimitiveColumn::modern_from.
  virtual std::string calendar() { return "as stored"; }
  // The session's zone. Whatever is cached, and follows from the two conversions below, has this in its key.
  virtual std::string time_zone() { return "UTC"; }
  // Between what a clock in that zone shows and the instant, both in microseconds from 1970.
  virtual int64_t InstantOf(int64_t local_time) { return local_time; }
  virtual int64_t LocalTimeOf(int64_t instant) { return instant; }
  // Whether its own reader takes a Delta partition's timestamp without a zone as a local time, and not as UTC.
  virtual bool has_local_delta_partitions() { return false; }
  // The columns that the engine's reader gives these files together, where it does not go by CommonType. Else none.
  virtual std::vector<Field> DetectTogether(const std::vector<const DataFile*>& /*files*/) { return {}; }
  // Field::cast, as far as it follows from a file that has `column` as `stored`.
  virtual std::string CastOf(const Field& /*stored*/, const Field& /*column*/, FileFormat /*format*/,
                             bool /*is_sampled*/) {
    return "";
  }
  // One for each of the columns; or none, if the host cannot tell.
  virtual std::vector<ColumnChunks> ChunksOf(const DataFile& /*file*/, const std::vector<Field>& /*columns*/) {
    return {};
  }
  // ReadRows, for the given positions alone.
  virtual void ReadRowsAt(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                          const Bitmap& positions, const RowVisitor& visit) {
    ReadRows(file, columns, on_missing, [&](uint64_t position, std::span<const Scalar> row) {
      if (positions.Contains(position)) visit(position, row);
    });
  }
  // Whether it may take a second or two longer, for an answer that lasts: see FileInfo::settled_ms.
  virtual bool may_wait() { return false; }
  virtual bool NamesDuckLakeTable(const std::string& /*source*/) { return false; }
  // The table's current state, if `source` names one of the host's catalogs. Fails if that has no such table.
  virtual std::optional<CatalogTable> FindInCatalog(const std::string& /*source*/) { return std::nullopt; }
  // The names of all tables of the catalog that `source` names, if any.
  virtual std::vector<std::string> TablesBeside(const std::string& /*source*/) { return {}; }
};

// Cached objects outlive the query that loaded them, so every call that may do I/O is handed the means.
struct Io {
  Store& store;
  Cache& cache;
  Host& host;
  KnownDamage& known_damage;
};

}  // namespace lakedex
