#include "duckdb/stores/http_transport.h"

#include "common/error.h"
#include "duckdb/base/database.h"
#include "duckdb/base/settings.h"
#include "duckdb/stores/s3_access.h"

namespace lakedex::duck {
namespace {

std::string CredentialsOf(const s3::Access& access) {
  return Concat(access.key_id, "\n", access.secret, "\n", access.session_token, "\n", access.bearer_token);
}

void RequireHttpfs(ClientContext& context, const std::string& path) {
  if (context.db->ExtensionIsLoaded("httpfs") || db::ExtensionHelper::TryAutoLoadExtension(context, "httpfs")) return;
  Fail(ErrorKind::kStorage, "Cannot reach ", Quote(path), " without DuckDB's httpfs extension. ",
       "Run: INSTALL httpfs; LOAD httpfs");
}

db::unique_ptr<db::HTTPResponse> Perform(const s3::HttpRequest& request, db::HTTPParams& parameters,
                                         db::HTTPClient& client) {
  db::HTTPHeaders headers;
  for (const auto& [name, value] : request.headers) headers.Insert(name, value);
  if (request.method == "PUT") {
    const std::string type = "application/octet-stream";
    db::PutRequestInfo put(request.url, headers, parameters, db::const_data_ptr_cast(request.body.data()),
                           request.body.size(), type);
    return client.Put(put);
  }
  if (request.method == "DELETE") {
    db::DeleteRequestInfo remove(request.url, headers, parameters);
    return client.Delete(remove);
  }
  db::GetRequestInfo get(request.url, headers, parameters, nullptr, nullptr);
  return client.Get(get);
}

}  // namespace

s3::Access HttpTransport::AccessFor(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  RequireHttpfs(context_, path);
  s3::Access access = FindAccess(context_, path);
  const auto renewed = renewed_.find(CredentialsOf(access));
  return renewed == renewed_.end() ? access : renewed->second;
}

bool HttpTransport::Renew(const std::string& path, const s3::Access& refused) {
  if (CredentialsOf(AccessFor(path)) != CredentialsOf(refused)) return true;  // another thread was first
  const std::scoped_lock lock(mutex_);
  const std::string seen = CredentialsOf(FindAccess(context_, path));
  const auto adopt = [&](const std::optional<s3::Access>& access) {
    if (!access || (access->key_id.empty() && access->bearer_token.empty()) ||
        CredentialsOf(*access) == CredentialsOf(refused))
      return false;
    renewed_[seen] = *access;
    return true;
  };
  return adopt(NewestAccess(context_, path, catalog_table_)) || adopt(RefreshedAccess(context_, path));
}

s3::HttpResponse HttpTransport::Send(const std::string& path, const s3::HttpRequest& request) {
  ++StatementState::Of(context_)->requests;
  db::HTTPUtil& http = db::HTTPUtil::Get(*context_.db);
  std::unique_lock lock(mutex_);
  const auto parameters = http.InitializeParameters(context_, path);
  lock.unlock();
  parameters->timeout = request.timeout.count();
  parameters->follow_location = false;
  // Certificates are checked unless the secret itself says otherwise.
  parameters->override_verify_ssl = true;

  std::string origin;
  std::string rest;
  db::HTTPUtil::DecomposeURL(request.url, rest, origin);
  const auto database = Database::Of(context_);
  const std::string pool = http.GetName() + origin;
  db::unique_ptr<db::HTTPClient> client = database->TakeConnection(pool);
  if (client && MayReuse(*client, *parameters)) {
    client->Initialize(*parameters);
  } else {
    client = http.InitializeClient(*parameters, origin);
  }
  if (!client)
    Fail(ErrorKind::kStorage, "Cannot reach ", Quote(path), ": DuckDB gives no HTTP client. Run: LOAD httpfs");
  const auto response = Perform(request, *parameters, *client);
  if (response->HasRequestError()) {
    // What silenced this connection, such as a gateway that forgot it, has likely hit the idle ones too.
    while (database->TakeConnection(pool)) {
    }
    return {.body = response->GetRequestError()};
  }
  client->Cleanup();
  database->KeepConnection(pool, std::move(client));
  s3::HttpResponse result{static_cast<int>(response->status), {}, std::move(response->body)};
  for (const auto& [name, value] : response->headers) result.headers[AsciiLower(name)] = value;
  return result;
}

void HttpTransport::RenewThrough(const std::string& catalog_table) {
  const std::scoped_lock lock(mutex_);
  catalog_table_ = catalog_table;
}

void HttpTransport::CheckInterrupt() {
  if (IsInterrupted(context_)) Fail(ErrorKind::kInterrupted, "Interrupted.");
}

}  // namespace lakedex::duck
