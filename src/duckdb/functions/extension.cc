#include "duckdb/base/attempt.h"
#include "duckdb/base/database.h"
#include "duckdb/base/lent.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/lent_catalogs.h"
#include "duckdb/files/orc_reader.h"
#include "duckdb/functions/explanation.h"
#include "duckdb/functions/operation.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/scan/scan.h"
#include "duckdb/stores/line_feed_file_system.h"
#include "duckdb/stores/store_file_system.h"
#include "duckdb/takeover/catalog_takeover.h"
#include "duckdb/takeover/takeover.h"

// The library's only exported symbols. DuckDB derives the first one's name from the file's.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void lakedex_duckdb_cpp_init(duckdb::ExtensionLoader& loader) {
  namespace duck = lakedex::duck;
  duckdb::DatabaseInstance& instance = loader.GetDatabaseInstance();
  duckdb::DBConfig& config = duckdb::DBConfig::GetConfig(instance);
  loader.SetDescription("Indexes for the data lake");
  duck::RegisterSettings(config);
  duck::RegisterAttempts(instance);
  duck::RegisterScan(loader);
  duck::RegisterOperations(loader);
  duck::RegisterExplainFunctions(loader);
  duck::RegisterAdviceFunctions(loader);
  duck::RegisterOptimizerRules(config);
  duck::RegisterExplainHook(config);
  duck::RegisterStoreFileSystem(instance);
  duck::RegisterLineFeedFileSystem(instance);
  duck::RegisterCatalogTakeover(config);
  duck::RegisterLentCatalogs(config);
  duck::TakeOverReaders(instance);
}

// Lets a host language route warnings to its own logging. Null removes the handler.
void lakedex_set_warning_handler(lakedex::duck::WarningHandler handler) {
  lakedex::duck::Database::SetWarningHandler(handler);
}

// These let it lend libraries. Null takes one back.
void lakedex_set_orc_reader(lakedex::duck::OrcReader reader) {
  lakedex::duck::SetOrcReader(reader);
}

void lakedex_set_azure_writer(lakedex::duck::LentFunction writer) {
  lakedex::duck::LentService::AzureWriter().Lend(writer);
}

void lakedex_set_catalogs(lakedex::duck::LentFunction catalogs) {
  lakedex::duck::LentService::Catalogs().Lend(catalogs);
}
}
// NOLINTEND(readability-identifier-naming)
