#include "duckdb/catalog/lent_catalogs.h"

#include "duckdb/base/lent.h"
#include "duckdb/base/settings.h"
#include "duckdb/catalog/catalog_tables.h"

namespace lakedex::duck {
namespace {

// Nothing unless the host knows the catalog.
std::optional<JsonDocument> AskCatalogs(ClientContext& context, const std::vector<std::string>& parts, bool loads) {
  if (parts.size() < 3 || db::Catalog::GetCatalogEntry(context, Name(parts.front())) ||
      SettingText(context, "enable_external_access") != "true") {
    return std::nullopt;
  }
  auto answer = LentService::Catalogs().Ask(JsonObject().Add("name", parts).AddFlag("loads", loads));
  return answer && !answer->root()["known"].is_null() ? std::move(answer) : std::nullopt;
}

std::string NameOfParts(std::vector<std::string> parts) {
  for (std::string& part : parts) part = SqlName(part);
  return Join(parts, ".");
}

// A secret of the user's for that folder comes first.
void AcceptSecret(ClientContext& context, const Json& given) {
  db::SecretManager& secrets = db::SecretManager::Get(context);
  const std::string name = given["name"].String();
  const std::string scope = given["scope"].String();
  const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
  db::SecretMatch present = secrets.LookupSecret(transaction, scope, given["type"].String());
  if (present.HasMatch() && TextOf(present.GetSecret().GetName()) != name) return;
  db::CreateSecretInput input{.type = Name(given["type"].String()),
                              .provider = Name(given["provider"].String()),
                              .name = Name(name),
                              .scope = {scope},
                              .on_conflict = db::OnCreateConflict::REPLACE_ON_CONFLICT,
                              .persist_type = db::SecretPersistType::TEMPORARY};
  bool differs = !present.HasMatch();
  for (const auto& [option, value] : given["options"].Members()) {
    const Value& set = input.options[std::string(option)] =
        value.is_text() ? Value(value.String()) : Value::BOOLEAN(value.Boolean());
    differs =
        differs ||
        !Value::NotDistinctFrom(
            set, static_cast<const db::KeyValueSecret&>(present.GetSecret()).TryGetValue(Name(std::string(option))));
  }
  // Two transactions that replace one secret would conflict.
  if (differs) secrets.CreateSecret(context, input);
}

// DuckDB would drop an AT clause from a name that is replaced with a scan, and so read another snapshot.
db::unique_ptr<db::TableRef> RefuseBareName(ClientContext& context, db::ReplacementScanInput& input,
                                            db::optional_ptr<db::ReplacementScanData> /*data*/) {
  const std::vector<std::string> parts = {input.catalog_name, input.schema_name, input.table_name};
  if (parts.front().empty() || !AskCatalogs(context, parts, false)) return nullptr;
  throw db::CatalogException(Concat("Only PyIceberg knows the catalog ", Quote(parts.front()),
                                    ". ATTACH it, or write lakedex_scan(", SqlQuoted(NameOfParts(parts), '\''), ")."));
}

}  // namespace

std::optional<CatalogTable> FindInLentCatalog(ClientContext& context, const std::string& source) {
  const std::vector<std::string> parts = PartsOfName(source);
  const auto answer = AskCatalogs(context, parts, true);
  if (!answer) return std::nullopt;
  const Json table = answer->root();
  if (!table["missing"].is_null()) Fail(ErrorKind::kNotFound, "The catalog has no table ", Quote(source), ".");
  if (!table["problem"].is_null()) {
    Fail(ErrorKind::kStorage, "The catalog did not give ", Quote(source), ": ", table["problem"].Text());
  }
  if (table["secret"].is_object()) AcceptSecret(context, table["secret"]);
  return CatalogTable{NameOfParts(parts), table["metadata"].String()};
}

void RegisterLentCatalogs(db::DBConfig& config) {
  // Python's would take a variable with the table's name.
  PrependReplacementScan(config, RefuseBareName);
}

}  // namespace lakedex::duck
