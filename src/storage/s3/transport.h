#pragma once

#include <chrono>
#include <map>
#include <string>

namespace lakedex::s3 {

// How to reach a bucket. Without a key id or a bearer token, requests are anonymous.
struct Access {
  std::string key_id;
  std::string secret;
  std::string session_token;
  std::string region;
  // The host, perhaps with a port and a path. Empty for AWS.
  std::string endpoint;
  bool uses_tls = true;
  bool path_style = false;
  std::string kms_key_id;
  bool requester_pays = false;
  // Google's OAuth2 token, in the place of a key.
  std::string bearer_token;
};

// By name in lower case.
using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string_view method;
  std::string url;
  Headers headers;
  std::string_view body;
  std::chrono::seconds timeout{};
};

struct HttpResponse {
  // 0 if no whole answer came. The body then says why.
  int status = 0;
  Headers headers;
  std::string body;

  std::string_view Header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

// What the S3 store needs from its host: credentials and HTTP. `path` is the s3:// or gs:// URL. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Access AccessFor(const std::string& path) = 0;
  // After a refusal. Returns whether AccessFor now gives other credentials.
  virtual bool Renew(const std::string& path, const Access& refused) = 0;
  // One attempt, which follows no redirect.
  virtual HttpResponse Send(const std::string& path, const HttpRequest& request) = 0;
  // Throws kInterrupted if the user asked to stop.
  virtual void CheckInterrupt() = 0;
};

}  // namespace lakedex::s3
