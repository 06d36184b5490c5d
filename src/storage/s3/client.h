#pragma once

#include "common/cache.h"
#include "storage/s3/transport.h"

namespace lakedex::s3 {

// Google Cloud Storage speaks S3's protocol, but has a condition of its own for writes.
bool IsGcsPath(std::string_view path);

// The parts of s3://bucket/key.
struct Location {
  explicit Location(const std::string& path);

  std::string bucket;
  std::string key;
};

struct Call {
  std::string_view method = "GET";
  // With any, the call is about the path's bucket and not its key.
  std::map<std::string, std::string> query;
  Headers headers;
  std::string_view body;
  // Of the answer. It lengthens the time-out.
  uint64_t expected_bytes = 0;
};

struct Reply : HttpResponse {
  // Whether some attempt may have had its effect without our learning of it.
  bool is_doubtful = false;
  // Unlike a missing bucket.
  bool lacks_key = false;

  bool ok() const { return status >= 200 && status < 300; }
};

// How long one call may keep trying.
struct Patience {
  std::chrono::seconds per_attempt;
  // After this no attempt starts, once `least_attempts` were made. One that stalls can take all of it.
  std::chrono::seconds in_all;
  int attempts;
  int least_attempts = 1;
};

// Signs and sends calls, and repeats those that may work the next time. Thread-safe.
class Client {
 public:
  // `cache` remembers the buckets' regions. Both must outlive the client.
  Client(Transport& transport, Cache& cache, Patience patience)
      : transport_(transport), cache_(cache), patience_(patience) {}

  // The last attempt's reply, whatever its status.
  Reply Send(const std::string& path, const Call& call);
  // Fails with the reply's cause and the remedy. Only its status and code are shown: its text may quote credentials.
  [[noreturn]] void FailFor(std::string_view action, const std::string& path, const Reply& reply);
  // The endpoint and the bucket.
  std::string PlaceOf(const std::string& path);

 private:
  Access AccessFor(const std::string& path);
  // Returns whether the reply names another region for the bucket.
  bool FollowRegion(const std::string& path, const Access& access, const Reply& reply);
  void Pause(int attempt);

  Transport& transport_;
  Cache& cache_;
  Patience patience_;
};

}  // namespace lakedex::s3
