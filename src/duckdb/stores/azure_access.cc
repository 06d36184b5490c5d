#include "duckdb/stores/azure_access.h"

#include <array>

#include "duckdb/base/settings.h"
#include "storage/azure_url.h"

namespace lakedex::duck {
namespace {

db::SecretMatch AzureSecretFor(ClientContext& context, const std::string& path) {
  const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
  return db::SecretManager::Get(context).LookupSecret(transaction, path, "azure");
}

}  // namespace

AzureAccess::AzureAccess(ClientContext& context, const std::string& path) : url(AzureUrl(path).AsBlob()) {
  db::SecretMatch match = AzureSecretFor(context, path);
  if (!match.HasMatch()) {
    constexpr std::array kSettings = {std::pair{"connection_string", "azure_storage_connection_string"},
                                      std::pair{"account_name", "azure_account_name"},
                                      std::pair{"endpoint", "azure_endpoint"},
                                      std::pair{"chain", "azure_credential_chain"},
                                      std::pair{"http_proxy", "azure_http_proxy"},
                                      std::pair{"proxy_user_name", "azure_proxy_user_name"},
                                      std::pair{"proxy_password", "azure_proxy_password"}};
    for (const auto& [field, setting] : kSettings) credentials.Add(field, SettingText(context, setting));
    credentials.Add("provider", SettingText(context, "azure_credential_chain").empty() ? "config" : "credential_chain");
    if (AzureSecretFor(context, url).HasMatch()) url = path;
    return;
  }
  const auto& secret = static_cast<const db::KeyValueSecret&>(match.GetSecret());
  credentials.Add("provider", TextOf(secret.GetProvider()));
  for (const auto& [field, value] : secret.secret_map) {
    if (!value.IsNull()) credentials.Add(AsciiLower(TextOf(field)), value.ToString());
  }
  db::SecretMatch of_blob = AzureSecretFor(context, url);
  if (!of_blob.HasMatch() || of_blob.GetSecret().GetName() != secret.GetName()) url = path;
}

}  // namespace lakedex::duck
