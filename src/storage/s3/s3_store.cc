#include "storage/s3/s3_store.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "common/calendar.h"
#include "common/error.h"
#include "common/parallel.h"
#include "common/random.h"
#include "storage/path.h"
#include "storage/s3/xml.h"

namespace lakedex::s3 {
namespace {

using ConditionalWritesSeen = CachedText<struct ConditionalWritesSeenTag>;

constexpr int kPartialContent = 206;
constexpr int kPreconditionFailed = 412;
constexpr int kRangeNotSatisfiable = 416;
constexpr int kNotImplemented = 501;

int64_t HttpDateMillis(std::string_view text) {
  std::tm time{};
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  constexpr std::string_view kShape = "Sun, 06 Nov 1994 08:49:37 GMT";
  if (text.size() != kShape.size()) return 0;
  const auto number = [&](size_t at, size_t digits) {
    return static_cast<int>(ParseInteger(text.substr(at, digits)).value_or(0));
  };
  time.tm_mday = number(5, 2);
  time.tm_mon = static_cast<int>(kMonths.find(text.substr(8, 3)) / 3 % 12);
  time.tm_year = number(12, 4) - 1900;
  time.tm_hour = number(17, 2);
  time.tm_min = number(20, 2);
  time.tm_sec = number(23, 2);
  return timegm(&time) * 1000;
}

// The same whether a listing or an object's headers say it.
std::string VersionOf(std::string etag, int64_t modified_ms) {
  std::erase(etag, '"');
  return Concat(etag, " ", modified_ms / 1000);
}

FileInfo ListedInfo(const ListingPage::Object& object) {
  const auto modified_ms = static_cast<int64_t>(ParseIsoNanos(object.last_modified) / 1'000'000);
  return {false, static_cast<uint64_t>(ParseInteger(object.size).value_or(0)), modified_ms,
          VersionOf(object.etag, modified_ms)};
}

Call RangeCall(uint64_t offset, uint64_t size) {
  return {.headers = {{"range", Concat("bytes=", offset, "-", offset + size - 1)}}, .expected_bytes = size};
}

Headers::value_type IfAbsent(std::string_view path) {
  if (IsGcsPath(path)) return {"x-goog-if-generation-match", "0"};
  return {"if-none-match", "*"};
}

// Of the whole object, given the reply to a ranged read.
uint64_t ObjectSize(const Reply& reply) {
  if (reply.status != kPartialContent) return reply.ok() ? reply.body.size() : 0;
  return ParseInteger(NameOf(reply.Header("content-range"))).value_or(0);
}

}  // namespace

bool IsS3Path(std::string_view path) {
  const std::string_view scheme = RemoteScheme(path);
  return scheme == "s3" || scheme == "s3a" || scheme == "s3n" || IsGcsPath(path);
}

// The answer to a HEAD has no body, so it could not tell a missing key from a missing bucket.
std::optional<FileInfo> S3Store::Stat(const std::string& path) {
  if (Location(path).key.empty()) return std::nullopt;
  const Reply reply = client_.Send(path, RangeCall(0, 1));
  if (reply.lacks_key) return std::nullopt;
  if (!reply.ok() && reply.status != kRangeNotSatisfiable) client_.FailFor("read", path, reply);
  const int64_t modified_ms = HttpDateMillis(reply.Header("last-modified"));
  const std::string_view version_id = reply.Header("x-amz-version-id");
  return FileInfo{false, ObjectSize(reply), modified_ms, VersionOf(std::string(reply.Header("etag")), modified_ms),
                  !version_id.empty()};
}

// The size decides the time-out, and is not known beforehand. So a large file takes a second request.
std::string S3Store::Read(const std::string& path) {
  constexpr uint64_t kFirstBytes = 1 << 20;
  Reply reply = client_.Send(path, RangeCall(0, kFirstBytes));
  if (reply.status == kRangeNotSatisfiable) return "";
  if (reply.ok() && ObjectSize(reply) != reply.body.size()) {
    RequireMetadataSize(path, ObjectSize(reply));
    reply = client_.Send(path, {.expected_bytes = ObjectSize(reply)});
  }
  if (!reply.ok()) client_.FailFor("read", path, reply);
  return std::move(reply.body);
}

std::string S3Store::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const uint64_t start = offset + bytes.size();
    Reply reply = client_.Send(path, RangeCall(start, size - bytes.size()));
    if (!reply.ok() && reply.status != kRangeNotSatisfiable) client_.FailFor("read", path, reply);
    if (reply.status != kPartialContent) reply.body.erase(0, reply.ok() ? start : std::string::npos);
    if (reply.body.empty()) Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
    bytes = bytes.empty() ? std::move(reply.body) : std::move(bytes) + reply.body;
  }
  bytes.resize(size);
  return bytes;
}

std::vector<StoredFile> S3Store::Entries(const std::string& folder, const Listing& listing, bool deep) {
  constexpr size_t kLargestPage = 1000;
  const std::string key = Location(folder).key;
  const std::string prefix = key.empty() ? "" : key + "/";
  Call call{.query = {{"list-type", "2"}, {"prefix", prefix}}};
  if (!deep) call.query["delimiter"] = "/";
  if (!listing.after.empty()) call.query["start-after"] = prefix + listing.after;
  if (listing.limit < kLargestPage) call.query["max-keys"] = std::to_string(listing.limit);
  std::vector<StoredFile> entries;
  const auto add = [&](std::string_view listed, FileInfo info) {
    if (info.is_folder && listed.ends_with('/')) listed.remove_suffix(1);
    if (listed.size() <= prefix.size() || !listed.starts_with(prefix)) return;
    const std::string name(listed.substr(prefix.size()));
    // Not every server heeds the start and the limit.
    if (name <= listing.after || entries.size() >= listing.limit) return;
    entries.push_back({name, Concat(folder, "/", name), std::move(info)});
  };
  while (entries.size() < listing.limit) {
    const Reply reply = client_.Send(folder, call);
    if (!reply.ok()) client_.FailFor("list", folder, reply);
    const std::optional<ListingPage> page = ParseListing(reply.body);
    const bool goes_on = page && page->is_truncated;
    const std::string token = goes_on ? page->continuation_token : "";
    if (!page || (goes_on && (token.empty() || std::exchange(call.query["continuation-token"], token) == token))) {
      Fail(ErrorKind::kStorage, "Cannot list ", Quote(folder), ": the answer is not a whole S3 listing.");
    }
    for (const ListingPage::Object& object : page->objects) add(object.key, ListedInfo(object));
    for (const std::string& inner : page->prefixes) add(inner, {true});
    if (!goes_on) break;
  }
  return entries;
}

std::vector<std::string> S3Store::List(const std::string& folder) {
  std::vector<std::string> names;
  for (StoredFile& entry : Entries(folder, {}, false)) names.push_back(std::move(entry.name));
  return names;
}

std::vector<StoredFile> S3Store::ListFiles(const std::string& folder, const Listing& listing) {
  std::vector<StoredFile> files = Entries(folder, listing, false);
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || (listing.wanted && !listing.wanted(file.name));
  });
  return files;
}

std::vector<StoredFile> S3Store::ListTree(const std::string& folder, size_t depth, const NameTest& wanted) {
  std::vector<StoredFile> files = Entries(folder, {}, depth > 1);
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || file.name.ends_with('/') || Split(file.name, '/').size() > depth ||
           !wanted(file.name);
  });
  std::ranges::sort(files, {}, &StoredFile::name);
  return files;
}

void S3Store::Write(const std::string& path, std::string_view bytes) {
  RequireConditionalWrites(path);
  const Reply reply = client_.Send(path, {.method = "PUT", .body = bytes});
  if (!reply.ok()) client_.FailFor("write", path, reply);
}

Reply S3Store::PutNew(const std::string& path, std::string_view bytes) {
  return client_.Send(path, {.method = "PUT", .headers = {IfAbsent(path)}, .body = bytes});
}

PutResult S3Store::PutIfAbsent(const std::string& path, std::string_view bytes) {
  RequireConditionalWrites(path);
  const Reply reply = PutNew(path, bytes);
  if (reply.ok()) return PutResult::kCreated;
  // A 412 is a lost race, unless an HTTP library or a proxy repeated this very request. The caller's reading tells.
  if (reply.is_doubtful || reply.status == kPreconditionFailed) return PutResult::kUnknown;
  client_.FailFor("write", path, reply);
}

void S3Store::RequireConditionalWrites(const std::string& path) {
  const std::scoped_lock lock(probe_mutex_);
  const std::string place = client_.PlaceOf(path);
  cache_.GetOrLoad<ConditionalWritesSeen>(place, [&] {
    const std::string scratch = Concat(ParentOf(path), "/", RandomToken(), ".tmp");
    const Reply first = PutNew(scratch, "1");
    const bool exists = first.ok() || first.status == kPreconditionFailed;
    const Reply second = exists ? PutNew(scratch, "2") : first;
    if (exists) Remove(scratch);
    if (second.ok() || second.status == kNotImplemented) {
      FailWithoutConditionalWrites(place, IsGcsPath(path) ? "x-goog-if-generation-match" : "If-None-Match");
    }
    if (second.status != kPreconditionFailed) client_.FailFor("write", path, second);
    return ConditionalWritesSeen();
  });
}

void S3Store::Remove(const std::string& path) {
  const Reply reply = client_.Send(path, {.method = "DELETE"});
  if (!reply.ok() && !reply.lacks_key) client_.FailFor("remove", path, reply);
}

void S3Store::RemoveFolder(const std::string& folder) {
  const std::vector<StoredFile> files = Entries(folder, {}, true);
  ParallelFor(kRequestsAtOnce, files.size(), [&](size_t i) { Remove(files[i].path); });
}

}  // namespace lakedex::s3
