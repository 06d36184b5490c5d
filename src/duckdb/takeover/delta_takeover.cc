#include "duckdb/base/arguments.h"
#include "duckdb/scan/scan_bind.h"
#include "duckdb/takeover/official_scan_info.h"
#include "duckdb/takeover/takeover.h"
#include "storage/path.h"
#include "table/delta/open_delta.h"

namespace lakedex::duck {
namespace {

// Its bind is too slow to be asked. A scan that is handed back gets that bind's ids.
OfficialColumns DeltaColumns() {
  using Reader = db::MultiFileReader;
  constexpr db::column_t kFileNumber = 10'000'000'000'000'000'000U;
  db::virtual_column_map_t virtuals;
  virtuals.emplace(Reader::COLUMN_IDENTIFIER_FILENAME, db::TableColumn("filename", LogicalType::VARCHAR));
  virtuals.emplace(Reader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER, db::TableColumn("file_row_number", LogicalType::BIGINT));
  virtuals.emplace(db::COLUMN_IDENTIFIER_EMPTY, db::TableColumn("", LogicalType::BOOLEAN));
  virtuals.emplace(kFileNumber, db::TableColumn("delta_file_number", LogicalType::UBIGINT));
  return WithVirtuals(std::move(virtuals));
}

}  // namespace

Replacement ForDeltaScan(const OfficialCall& call) {
  if (!call.HasOnlyOptions({"version", "pushdown_filters", "pushdown_partition_info"})) return {};
  std::optional<int64_t> version = Arguments(call.input).Integer("version");
  if (const auto& attached = call.input.table_function.function_info; attached && !version) {
    version = AttachedDeltaVersion(call.context, *attached);
    if (!version) {
      NoteLeftToReader(call.context, "",
                       "lakedex does not know this build of DuckDB's Delta extension, and so not which version of an "
                       "attached table it reads. Upgrade lakedex, or query delta_scan.");
      return {};
    }
  }
  static const auto kColumns = std::make_shared<const OfficialColumns>(DeltaColumns());
  return {.snapshot = delta::Open(call.io, AbsolutePath(call.path), {version}),
          .displayed_prefix = call.PathAsPrefix(),
          .columns = kColumns};
}

}  // namespace lakedex::duck
