#include "duckdb/takeover/catalog_takeover.h"

#include "duckdb/base/settings.h"
#include "duckdb/catalog/catalog_tables.h"
#include "duckdb/engine/engine.h"
#include "duckdb/scan/scan.h"
#include "duckdb/takeover/official_scan_info.h"
#include "table/iceberg/iceberg_snapshot.h"

namespace lakedex::duck {
namespace {

using MetadataLocation = CachedText<struct MetadataLocationTag>;

// The official table entry expects this class of its bind, and records itself in the file list.
struct DeferredScan : db::MultiFileBindData {
  db::shared_ptr<db::TableFunctionInfo> scan_info;
  CatalogRead read;
};

db::unique_ptr<db::GlobalTableFunctionState> RefuseToRun(ClientContext& /*context*/,
                                                         db::TableFunctionInitInput& /*input*/) {
  throw db::NotImplementedException("lakedex cannot plan this statement. Run it with SET lakedex_enabled = false.");
}

// What the scan will read, if an index might serve it.
std::optional<CatalogRead> IndexedRead(ClientContext& context, const db::TableFunctionInfo& scan_info) {
  const auto statement = StatementState::Of(context);
  if (!statement->explaining && !statement->enabled.value_or(IsEnabled(context))) return std::nullopt;
  DuckEngine engine(context);
  const Home home = HomeOf(context);
  if (!TakesEveryScan(context) && HomeForBinds(context, engine.io())->indexes().empty()) return std::nullopt;
  auto read = CatalogReadOf(context, scan_info);
  if (!read) {
    const std::string message =
        "Queries on attached catalogs use no index, since lakedex does not know this build of DuckDB's Iceberg "
        "extension. Upgrade lakedex, or query lakedex_scan('catalog.namespace.table').";
    engine.Warn("iceberg build", message);
    NoteLeftToReader(context, "", message);
  }
  if (read && read->has_writes) {
    NoteLeftToReader(context, read->table_uuid,
                     "The transaction has written to the table, which only DuckDB's reader sees. Commit it first.");
  }
  if (!read || read->has_writes || !read->snapshot_id) return std::nullopt;
  return TakesEveryScan(context) || HasIndexes(engine.io(), home, read->table_uuid) ? read : std::nullopt;
}

std::shared_ptr<const Snapshot> SnapshotOf(ClientContext& context, const Io& io, const db::TableCatalogEntry& table,
                                           const CatalogRead& read) {
  // A snapshot never changes, so any metadata file that has it will do, and the catalog is asked once for each.
  const std::string key = Concat("catalog ", read.table_uuid, " ", read.schema_id, " ", read.manifest_list);
  const auto file =
      io.cache.GetOrLoad<MetadataLocation>(key, [&] { return MetadataLocation{MetadataLocationOf(context, table)}; });
  return iceberg::OpenMetadata(io, {.path = file->text, .version = key},
                               {.id = read.snapshot_id, .schema_id = read.schema_id}, iceberg::PathRule::kAsRecorded);
}

bool TakeOver(ClientContext& context, db::LogicalGet& get, const db::TableCatalogEntry& table) {
  const DuckEngine engine(context);
  const CatalogRead& read = get.bind_data->Cast<DeferredScan>().read;
  db::vector<LogicalType> types;
  Names names;
  db::unique_ptr<ScanBind> bind;
  try {
    auto snapshot = SnapshotOf(context, engine.io(), table, read);
    if (snapshot->info().table_id != read.table_uuid) return false;
    snapshot->Groups(engine.io());
    bind = BindSnapshot(engine.io(), std::move(snapshot), types, names);
  } catch (const Error& error) {
    NoteLeftToReader(context, read.table_uuid, Concat("lakedex cannot read the table. ", error.what()));
    return false;
  }
  const db::virtual_column_map_t virtuals = VirtualColumns(context, nullptr);
  const auto is_unknown = [&](const db::ColumnIndex& column) {
    return column.IsVirtualColumn() && !virtuals.contains(column.GetPrimaryIndex());
  };
  if (types != get.returned_types || std::ranges::any_of(get.GetColumnIds(), is_unknown)) return false;
  bind->replaced_function = FunctionName(get.function);
  get.function = ScanFunction();
  get.bind_data = std::move(bind);
  get.virtual_columns = virtuals;
  return true;
}

void BindOfficially(ClientContext& context, db::LogicalGet& get, db::TableCatalogEntry& table) {
  const auto statement = StatementState::Of(context);
  const ScopedValue resumes(statement->resumed_scan, get.bind_data->Cast<DeferredScan>().scan_info);
  get.function = BoundFunction(
      table.GetScanFunction(context, get.bind_data, db::EntryLookupInfo(db::CatalogType::TABLE_ENTRY, table.name)));
}

void Settle(ClientContext& context, db::LogicalOperator& op, bool changes_rows) {
  using Type = db::LogicalOperatorType;
  // The official DELETE, UPDATE and MERGE look for the official scan beneath them.
  changes_rows = changes_rows || op.type == Type::LOGICAL_DELETE || op.type == Type::LOGICAL_UPDATE ||
                 op.type == Type::LOGICAL_MERGE_INTO;
  for (auto& child : op.children) Settle(context, *child, changes_rows);
  if (op.type != Type::LOGICAL_GET) return;
  auto& get = op.Cast<db::LogicalGet>();
  if (get.function.init_global != RefuseToRun) return;
  db::TableCatalogEntry& table = *get.GetTable();
  if (changes_rows) {
    NoteLeftToReader(context, get.bind_data->Cast<DeferredScan>().read.table_uuid,
                     "DuckDB's DELETE, UPDATE and MERGE work only with its own scan of an Iceberg table.");
  }
  if (changes_rows || !TakeOver(context, get, table)) BindOfficially(context, get, table);
}

}  // namespace

db::unique_ptr<db::FunctionData> DeferCatalogScan(ClientContext& context, db::TableFunctionBindInput& input) {
  BoundFunction& official = input.table_function;
  const auto statement = StatementState::Of(context);
  if (statement->resumed_scan) {
    official.function_info = statement->resumed_scan;
    return nullptr;
  }
  // Nothing says that another build would bear a bind that is only half there.
  if (statement->defers_catalog_scans && !IsKnownIcebergBuild(context)) return nullptr;
  const auto read = statement->defers_catalog_scans ? CatalogRead() : IndexedRead(context, *official.function_info);
  if (!read) return nullptr;
  auto deferred = db::make_uniq<DeferredScan>();
  deferred->scan_info = official.function_info;
  deferred->read = *read;
  deferred->file_list = official.get_multi_file_reader(official)->CreateFileList(
      context, db::vector<std::string>{input.inputs[0].ToString()});

  // None of the official callbacks may see a bind that is only half there.
  official = PlaceholderFor(official, RefuseToRun);
  return deferred;
}

void RegisterCatalogTakeover(db::DBConfig& config) {
  db::PlannerExtension hook;
  hook.post_bind_function = [](db::PlannerExtensionInput& input, db::BoundStatement& statement) {
    if (statement.plan) Settle(input.context, *statement.plan, false);
  };
  db::PlannerExtension::Register(config, std::move(hook));
}

}  // namespace lakedex::duck
