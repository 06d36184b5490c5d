#pragma once

#include <mutex>

#include "duckdb/compat/api.h"
#include "storage/s3/transport.h"

namespace lakedex::duck {

// S3 requests over httpfs's HTTP client, which brings TLS and proxies. Its file system has no conditional write.
class HttpTransport : public s3::Transport {
 public:
  explicit HttpTransport(ClientContext& context) : context_(context) {}

  s3::Access AccessFor(const std::string& path) override;
  bool Renew(const std::string& path, const s3::Access& refused) override;
  s3::HttpResponse Send(const std::string& path, const s3::HttpRequest& request) override;
  void CheckInterrupt() override;
  void RenewThrough(const std::string& catalog_table);

 private:
  ClientContext& context_;
  std::mutex mutex_;
  std::string catalog_table_;
  // By the credentials that this connection's transaction still sees.
  std::map<std::string, s3::Access> renewed_;
};

}  // namespace lakedex::duck
