#include "storage/s3/signature.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/hash.h"
#include "common/text.h"

namespace lakedex::s3 {
namespace {

std::string Hmac(const std::string& key, std::string_view message) {
  constexpr size_t kBlockBytes = 64;
  const auto padded = [&](char mask) {
    std::string block = key.size() > kBlockBytes ? Sha256(key) : key;
    block.resize(kBlockBytes);
    for (char& byte : block) byte = static_cast<char>(byte ^ mask);
    return block;
  };
  return Sha256(padded(0x5c) + Sha256(Concat(padded(0x36), message)));
}

std::string HexOf(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += Hex(static_cast<uint8_t>(byte), 2);
  return text;
}

// 20130524T000000Z
std::string Stamp(int64_t millis) {
  std::string stamp = FormatIsoMillis(millis);
  stamp.erase(stamp.find('.'));
  std::erase_if(stamp, [](char letter) { return letter == '-' || letter == ':'; });
  return stamp + "Z";
}

}  // namespace

std::string UriEncode(std::string_view text, bool keep_slashes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    const bool is_word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (is_word || c == '-' || c == '.' || c == '_' || c == '~' || (c == '/' && keep_slashes)) {
      encoded += c;
    } else {
      encoded += {'%', kDigits[static_cast<uint8_t>(c) >> 4], kDigits[c & 0xf]};
    }
  }
  return encoded;
}

void Sign(const Access& access, int64_t now_ms, HttpRequest& request) {
  // TLS protects a body already, and hashing a large one would slow a build.
  constexpr size_t kLargestHashedOverTls = 1 << 20;
  const std::string_view url = request.url;
  const size_t host = url.find("://") + 3;
  const size_t path = url.find('/', host);
  const size_t query = std::min(url.find('?'), url.size());
  const std::string stamp = Stamp(now_ms);
  const bool is_google =
      std::ranges::any_of(request.headers, [](const auto& one) { return one.first.starts_with("x-goog-"); });
  const std::string version = is_google ? "GOOG4" : "AWS4";
  const std::string own = is_google ? "x-goog-" : "x-amz-";
  const std::string body_hash =
      access.uses_tls && request.body.size() > kLargestHashedOverTls ? "UNSIGNED-PAYLOAD" : HexOf(Sha256(request.body));
  request.headers["host"] = url.substr(host, path - host);
  request.headers[own + "date"] = stamp;
  request.headers[own + "content-sha256"] = body_hash;
  if (!is_google && !access.session_token.empty()) request.headers["x-amz-security-token"] = access.session_token;

  std::string canonical = Concat(request.method, "\n", url.substr(path, query - path), "\n",
                                 url.substr(std::min(query + 1, url.size())), "\n");
  std::vector<std::string> names;
  for (const auto& [name, value] : request.headers) {
    canonical += Concat(name, ":", value, "\n");
    names.push_back(name);
  }
  canonical += Concat("\n", Join(names, ";"), "\n", body_hash);

  const std::vector<std::string> scope = {stamp.substr(0, stamp.find('T')), access.region, is_google ? "storage" : "s3",
                                          AsciiLower(version) + "_request"};
  std::string key = version + access.secret;
  for (const std::string& part : scope) key = Hmac(key, part);
  const std::string statement =
      Concat(version, "-HMAC-SHA256\n", stamp, "\n", Join(scope, "/"), "\n", HexOf(Sha256(canonical)));
  request.headers["authorization"] =
      Concat(version, "-HMAC-SHA256 Credential=", access.key_id, "/", Join(scope, "/"),
             ", SignedHeaders=", Join(names, ";"), ", Signature=", HexOf(Hmac(key, statement)));
}

}  // namespace lakedex::s3
