#include "storage/s3/client.h"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "common/calendar.h"
#include "common/error.h"
#include "storage/path.h"
#include "storage/s3/signature.h"
#include "storage/s3/xml.h"

namespace lakedex::s3 {
namespace {

using BucketRegion = CachedText<struct BucketRegionTag>;

using Clock = std::chrono::steady_clock;

bool IsName(std::string_view text) {
  return !text.empty() && UriEncode(text, false) == text;
}

std::string CodeOf(const HttpResponse& response) {
  constexpr size_t kLongestCode = 64;
  const std::string code = response.status < 300 ? "" : TextOf(response.body, "Code");
  return IsName(code) && code.size() <= kLongestCode ? code : "";
}

std::string OriginOf(const Access& access) {
  return access.endpoint.empty() ? Concat("s3.", access.region, ".amazonaws.com") : access.endpoint;
}

std::string UrlOf(const Access& access, const Location& location, const Call& call) {
  // A certificate for *.host does not cover a bucket with dots in its name.
  const bool path_style = access.path_style || (access.uses_tls && location.bucket.find('.') != std::string::npos);
  std::string url = Concat(
      access.uses_tls ? "https://" : "http://",
      path_style ? Concat(OriginOf(access), "/", location.bucket) : Concat(location.bucket, ".", OriginOf(access)), "/",
      call.query.empty() ? UriEncode(location.key, true) : "");
  const char* separator = "?";
  for (const auto& [name, value] : call.query) {
    url += Concat(std::exchange(separator, "&"), name, "=", UriEncode(value, false));
  }
  return url;
}

HttpRequest RequestFor(const Access& access, const Location& location, const Call& call, const Patience& patience) {
  constexpr uint64_t kSlowestBytesPerSecond = 256 << 10;
  const uint64_t bytes = call.expected_bytes + call.body.size();
  HttpRequest request{call.method, UrlOf(access, location, call), call.headers, call.body,
                      patience.per_attempt + std::chrono::seconds(bytes / kSlowestBytesPerSecond)};
  if (access.requester_pays) request.headers["x-amz-request-payer"] = "requester";
  if (call.method == "PUT" && !access.kms_key_id.empty()) {
    request.headers["x-amz-server-side-encryption"] = "aws:kms";
    request.headers["x-amz-server-side-encryption-aws-kms-key-id"] = access.kms_key_id;
  }
  if (!access.bearer_token.empty()) {
    request.headers["authorization"] = "Bearer " + access.bearer_token;
  } else if (!access.key_id.empty()) {
    Sign(access, NowMillis(), request);
  }
  return request;
}

// Google's emulators give no code.
bool LacksKey(const std::string& path, const Reply& reply) {
  const std::string code = CodeOf(reply);
  return reply.status == 404 && (code == "NoSuchKey" || code == "NotFound" || (code.empty() && IsGcsPath(path)));
}

bool IsPassing(const Reply& reply) {
  const int status = reply.status;
  // A 409 is a conditional write that met another in flight, and does not say that the key exists.
  return status == 0 || status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501) ||
         CodeOf(reply) == "RequestTimeout";
}

bool IsRefusal(const Reply& reply) {
  return reply.status == 401 || reply.status == 403 || CodeOf(reply).find("Token") != std::string::npos;
}

std::string RemedyFor(const std::string& path, const Access& access, const Reply& reply) {
  const std::string code = CodeOf(reply);
  if (reply.status == 0) return "Check the endpoint, the URL style and the network.";
  if (code == "NoSuchBucket") return "Check the bucket's name, or create it.";
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock.";
  if (IsRefusal(reply) && access.key_id.empty() && access.bearer_token.empty()) {
    return IsGcsPath(path) ? "No credentials were found. Run CREATE SECRET (TYPE gcs, …)."
                           : "No credentials were found. Run CREATE SECRET (TYPE s3, …), or set the AWS_* variables.";
  }
  if (code == "AccessDenied") return "Check the credentials, and their permissions on the bucket.";
  if (IsRefusal(reply)) return "Check the key, its secret and its session token, which may have expired.";
  return IsPassing(reply) ? "It kept failing; try again later." : "Check the region, the endpoint and the URL style.";
}

}  // namespace

Location::Location(const std::string& path) {
  const size_t start = std::min(path.find("://"), path.size()) + 3;
  const size_t slash = std::min(path.find('/', start), path.size());
  if (start <= slash) bucket = path.substr(start, slash - start);
  key = path.substr(std::min(slash + 1, path.size()));
  if (IsName(bucket)) return;
  Fail(ErrorKind::kUsage, Quote(path), " has no valid bucket name. Write ", RemoteScheme(path), "://bucket/folder.");
}

bool IsGcsPath(std::string_view path) {
  const std::string_view scheme = RemoteScheme(path);
  return scheme == "gs" || scheme == "gcs";
}

Access Client::AccessFor(const std::string& path) {
  Access access = transport_.AccessFor(path);
  if (const auto learnt = cache_.Find<BucketRegion>(Concat(access.endpoint, " ", Location(path).bucket))) {
    access.region = learnt->text;
  }
  if (access.region.empty()) access.region = "us-east-1";
  return access;
}

bool Client::FollowRegion(const std::string& path, const Access& access, const Reply& reply) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return false;
  std::string region(reply.Header("x-amz-bucket-region"));
  if (region.empty()) region = TextOf(reply.body, "Region");
  // It becomes part of a host's name.
  if (!IsName(region) || region.find('.') != std::string::npos || region == access.region) return false;
  cache_.Put<BucketRegion>(Concat(access.endpoint, " ", Location(path).bucket),
                           std::make_shared<BucketRegion>(BucketRegion{region}));
  return true;
}

void Client::Pause(int attempt) {
  constexpr int kFirstMillis = 50;
  constexpr std::chrono::milliseconds kStep(10);
  const int longest = kFirstMillis << std::min(attempt - 1, 6);
  const auto end = Clock::now() + std::chrono::milliseconds((longest / 2) + (std::random_device()() % (longest / 2)));
  while (Clock::now() < end) {
    transport_.CheckInterrupt();
    std::this_thread::sleep_for(kStep);
  }
}

Reply Client::Send(const std::string& path, const Call& call) {
  const Location location(path);
  const auto deadline = Clock::now() + patience_.in_all;
  bool is_doubtful = false;
  bool may_renew = true;
  for (int attempt = 1;; ++attempt) {
    const Access access = AccessFor(path);
    Reply reply{transport_.Send(path, RequestFor(access, location, call, patience_))};
    reply.is_doubtful = is_doubtful = is_doubtful || reply.status == 0 || reply.status >= 500;
    reply.lacks_key = LacksKey(path, reply);
    if (reply.ok() || attempt >= patience_.attempts) return reply;
    if (FollowRegion(path, access, reply)) continue;
    if (IsRefusal(reply) && std::exchange(may_renew, false) && transport_.Renew(path, access)) continue;
    if (!IsPassing(reply) || (attempt >= patience_.least_attempts && Clock::now() >= deadline)) return reply;
    try {
      Pause(attempt);
    } catch (const Error&) {
      if (call.method == "PUT" && is_doubtful) return reply;  // the caller must learn that it may have happened
      throw;
    }
  }
}

void Client::FailFor(std::string_view action, const std::string& path, const Reply& reply) {
  if (reply.lacks_key) Fail(ErrorKind::kNotFound, "Cannot ", action, " ", Quote(path), ": there is no such object.");
  const Access access = AccessFor(path);
  const std::string code = CodeOf(reply);
  Fail(ErrorKind::kStorage, "Cannot ", action, " ", Quote(path), ": ", OriginOf(access),
       reply.status == 0 ? Concat(" did not answer (", reply.body, ")")
                         : Concat(" answered ", reply.status, code.empty() ? "" : " ", code),
       ". ", RemedyFor(path, access, reply));
}

std::string Client::PlaceOf(const std::string& path) {
  return Concat(OriginOf(AccessFor(path)), "/", Location(path).bucket);
}

}  // namespace lakedex::s3
