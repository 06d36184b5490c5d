#include <catch.hpp>

#include "storage/s3/client.h"

namespace lakedex {
namespace {

// Gives no answer to its first requests.
struct StallingTransport : s3::Transport {
  explicit StallingTransport(size_t count) : stalls(count) {}

  s3::Access AccessFor(const std::string& /*path*/) override { return {.endpoint = "localhost"}; }
  bool Renew(const std::string& /*path*/, const s3::Access& /*refused*/) override { return false; }
  s3::HttpResponse Send(const std::string& /*path*/, const s3::HttpRequest& request) override {
    timeouts.push_back(request.timeout.count());
    return {.status = timeouts.size() > stalls ? 200 : 0};
  }
  void CheckInterrupt() override {}

  size_t stalls;
  std::vector<int64_t> timeouts;
};

// The time for all attempts is over after the first, as it is after a stall.
constexpr s3::Patience kSpent{
    .per_attempt = std::chrono::seconds(15), .in_all = {}, .attempts = 8, .least_attempts = 3};

TEST_CASE("A request that stalls is sent again, but not for ever") {
  const size_t stalls = GENERATE(1, 2, 3);
  Cache cache;
  StallingTransport transport(stalls);
  const s3::Reply reply = s3::Client(transport, cache, kSpent).Send("s3://bucket/key", {.method = "PUT"});
  CHECK(reply.ok() == (stalls < 3));
  CHECK(reply.is_doubtful);
  CHECK(transport.timeouts.size() == std::min<size_t>(stalls + 1, 3));
}

TEST_CASE("A large upload gets more time") {
  Cache cache;
  StallingTransport transport(0);
  const std::string body(size_t{1} << 20, 'x');
  s3::Client(transport, cache, kSpent).Send("s3://bucket/key", {.method = "PUT", .body = body});
  CHECK(transport.timeouts == std::vector<int64_t>{19});
}

}  // namespace
}  // namespace lakedex
