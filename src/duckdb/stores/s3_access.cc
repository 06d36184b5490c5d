#include "duckdb/stores/s3_access.h"

#include "duckdb/base/settings.h"
#include "duckdb/catalog/catalog_tables.h"
#include "duckdb/catalog/lent_catalogs.h"
#include "duckdb/catalog/private_catalogs.h"
#include "storage/s3/client.h"

namespace lakedex::duck {
namespace {

db::SecretMatch SecretFor(ClientContext& context, const std::string& path) {
  const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
  db::SecretManager& secrets = db::SecretManager::Get(context);
  const bool is_gcs = s3::IsGcsPath(path);
  for (const std::string& spelling : {path, (is_gcs ? "gs" : "s3") + path.substr(path.find(':'))}) {
    for (const char* type : {is_gcs ? "gcs" : "s3", is_gcs ? "s3" : "aws"}) {
      if (auto match = secrets.LookupSecret(transaction, spelling, type); match.HasMatch()) return match;
    }
  }
  return {};
}

std::string TextIn(const db::SecretMatch& match, const char* key) {
  if (!match.secret_entry) return "";
  const Value value = static_cast<const db::KeyValueSecret&>(match.GetSecret()).TryGetValue(key);
  return value.IsNull() ? "" : value.ToString();
}

std::string FirstSet(std::initializer_list<std::string> texts) {
  const auto* found = std::ranges::find_if_not(texts, &std::string::empty);
  return found == texts.end() ? "" : *found;
}

void TakeKeysFromEnvironment(s3::Access& access) {
  access.key_id = Environment("AWS_ACCESS_KEY_ID");
  access.secret = Environment("AWS_SECRET_ACCESS_KEY");
  access.session_token = Environment("AWS_SESSION_TOKEN");
}

void SetEndpoint(std::string endpoint, s3::Access& access) {
  if (const size_t scheme = endpoint.find("://"); scheme != std::string::npos) {
    access.uses_tls = AsciiLower(endpoint.substr(0, scheme)) != "http";
    endpoint.erase(0, scheme + 3);
  }
  // A password there would reach error messages.
  if (const size_t user = endpoint.rfind('@'); user != std::string::npos) endpoint.erase(0, user + 1);
  while (endpoint.ends_with('/')) endpoint.pop_back();
  // DuckDB's default, where the region decides the host.
  access.endpoint = endpoint == "s3.amazonaws.com" ? "" : std::move(endpoint);
}

// Amazon's keys and endpoint are not for Google.
s3::Access GcsAccessOf(ClientContext& context, const db::SecretMatch& secret) {
  s3::Access access{.key_id = TextIn(secret, "key_id"),
                    .secret = TextIn(secret, "secret"),
                    .region = FirstSet({TextIn(secret, "region"), "auto"}),
                    .uses_tls = TextIn(secret, "use_ssl") != "false",
                    .path_style = TextIn(secret, "url_style") != "vhost",
                    .bearer_token = TextIn(secret, "bearer_token")};
  if (access.key_id.empty() && SettingText(context, "s3_access_key_id").starts_with("GOOG")) {
    access.key_id = SettingText(context, "s3_access_key_id");
    access.secret = SettingText(context, "s3_secret_access_key");
  }
  SetEndpoint(TextIn(secret, "endpoint"), access);
  if (access.endpoint.empty()) access.endpoint = "storage.googleapis.com";
  return access;
}

s3::Access AccessOf(ClientContext& context, const std::string& path, const db::SecretMatch& secret) {
  if (s3::IsGcsPath(path)) return GcsAccessOf(context, secret);
  const auto option = [&](const char* key) {
    return FirstSet({TextIn(secret, key), SettingText(context, Concat("s3_", key))});
  };
  s3::Access access{
      .key_id = TextIn(secret, "key_id"),
      .secret = TextIn(secret, "secret"),
      .session_token = TextIn(secret, "session_token"),
      .region = FirstSet({option("region"), Environment("AWS_REGION"), Environment("AWS_DEFAULT_REGION")}),
      .uses_tls = option("use_ssl") != "false",
      .path_style = option("url_style") == "path",
      .kms_key_id = option("kms_key_id"),
      .requester_pays = option("requester_pays") == "true"};
  if (access.key_id.empty()) {
    access.key_id = SettingText(context, "s3_access_key_id");
    access.secret = SettingText(context, "s3_secret_access_key");
    access.session_token = SettingText(context, "s3_session_token");
  }
  if (access.key_id.empty()) TakeKeysFromEnvironment(access);
  const std::string url = FirstSet({Environment("AWS_ENDPOINT_URL_S3"), Environment("AWS_ENDPOINT_URL")});
  if (option("endpoint").empty() && !url.empty()) access.path_style = TextIn(secret, "url_style") != "vhost";
  SetEndpoint(FirstSet({option("endpoint"), url}), access);
  // No bucket's name can be put in front of an address.
  const std::string host = access.endpoint.substr(0, access.endpoint.find_first_of(":/"));
  if (!host.empty() && (host == "localhost" || host.find_first_not_of("0123456789.") == std::string::npos)) {
    access.path_style = true;
  }
  return access;
}

}  // namespace

s3::Access FindAccess(ClientContext& context, const std::string& path) {
  return AccessOf(context, path, SecretFor(context, path));
}

s3::Access NewestAccess(ClientContext& context, const std::string& path, const std::string& catalog_table) {
  db::Connection other(*context.db);
  other.BeginTransaction();
  if (!catalog_table.empty()) UsePrivateCatalogs(*other.context);
  if (auto table = FindCatalogTable(*other.context, catalog_table)) {
    AcceptVendedCredentials(*other.context, *table);
  } else {
    FindInLentCatalog(*other.context, catalog_table);
  }
  const db::SecretMatch secret = SecretFor(*other.context, path);
  // One that only this transaction has, such as a catalog's vended credentials, has no newer version.
  const db::SecretMatch own = SecretFor(context, path);
  if (own.score > secret.score) return AccessOf(context, path, own);
  s3::Access access = AccessOf(context, path, secret);
  if (s3::IsGcsPath(path)) return access;
  // httpfs copied the variables into its settings when it was loaded.
  if (TextIn(secret, "key_id").empty() && !Environment("AWS_ACCESS_KEY_ID").empty()) TakeKeysFromEnvironment(access);
  return access;
}

std::optional<s3::Access> RefreshedAccess(ClientContext& context, const std::string& path) {
  const db::SecretMatch match = SecretFor(context, path);
  if (!match.secret_entry) return std::nullopt;
  const auto& secret = static_cast<const db::KeyValueSecret&>(match.GetSecret());
  const Value recipe = secret.TryGetValue("refresh_info");
  if (recipe.IsNull()) return std::nullopt;
  db::CreateSecretInput input{.type = secret.GetType(),
                              .provider = secret.GetProvider(),
                              .name = secret.GetName(),
                              .scope = secret.GetScope(),
                              .on_conflict = db::OnCreateConflict::REPLACE_ON_CONFLICT,
                              .persist_type = db::SecretPersistType::TEMPORARY};
  const auto& values = db::StructValue::GetChildren(recipe);
  for (idx_t i = 0; i < values.size(); ++i)
    input.options[TextOf(db::StructType::GetChildName(recipe.type(), i))] = values[i];
  try {
    // Its transaction is rolled back, so that the user's secret stays as it is.
    db::Connection other(*context.db);
    other.BeginTransaction();
    const auto created = db::SecretManager::Get(context).CreateSecret(*other.context, input);
    return AccessOf(context, path, db::SecretMatch(*created, 0));
  } catch (const std::exception&) {
    return std::nullopt;  // the store's refusal is reported, and the provider's message might quote credentials
  }
}

}  // namespace lakedex::duck
