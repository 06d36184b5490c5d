#include "index/log.h"

#include <charconv>

#include "storage/azure_url.h"
#include "storage/path.h"

namespace lakedex {
namespace {

// The checksum covers all that follows this prefix and its eight digits.
constexpr std::string_view kPrefix = R"({"crc32":")";
constexpr int kCrcDigits = 8;

std::string_view Checked(std::string_view text) {
  ByteReader in(text);
  const bool has_prefix = in.Take(kPrefix.size()) == kPrefix;
  const std::string_view digits = in.Take(kCrcDigits);
  uint32_t crc = 0;
  std::from_chars(digits.begin(), digits.end(), crc, 16);
  if (!has_prefix || digits != Hex(crc, kCrcDigits)) Fail(ErrorKind::kCorrupt, "it does not match its checksum");
  RequireChecksum(in.rest(), crc);
  return text;
}

}  // namespace

std::string Seal(const JsonObject& body, const Features& required) {
  JsonObject members;
  members.Add("format", required.empty() ? 1 : kFormatVersion);
  if (!required.empty()) members.Add("requires", std::vector(required.begin(), required.end()));
  const std::string covered = Concat(R"(",)", members.Add("body", body).Text().substr(1), "\n");
  return Concat(kPrefix, Hex(Crc32(covered), kCrcDigits), covered);
}

Sealed::Sealed(const std::string& path, std::string_view text) : document_(Checked(text)) {
  if (const int64_t format = document_.root()["format"].Integer(); format > kFormatVersion) {
    Fail(ErrorKind::kUnsupported, Quote(path), " has the stored format version ", format,
         ", and this lakedex reads up to ", kFormatVersion, ". Upgrade lakedex.");
  }
  for (const std::string& feature : document_.root()["requires"].Strings()) {
    if (std::ranges::find(kKnownFeatures, feature) == kKnownFeatures.end()) FailUnknownToRelease(feature);
  }
}

std::string Log::PathOf(int64_t number) const {
  constexpr size_t kDigits = 12;
  const std::string digits = std::to_string(number);
  return Concat(folder_, "/", std::string(kDigits - std::min(kDigits, digits.size()), '0'), digits, ".json");
}

int64_t Log::Last(Store& store, int64_t known) const {
  return IsRemote(folder_) ? TailFrom(store, known).last : Probe(store, known);
}

Log::Tail Log::TailFrom(Store& store, int64_t known) const {
  constexpr size_t kListed = 500;
  Tail tail{known};
  if (IsRemote(folder_)) {
    // One listing does the work of many probes, unless the log is long.
    const std::string after = known > 0 ? PathOf(known - 1).substr(folder_.size() + 1) : "";
    // On Azure, of the hundred entries that differ from the known one in their last two digits.
    constexpr int64_t kHundred = 100;
    std::string prefix = PathOf(std::max<int64_t>(known, 0)).substr(folder_.size() + 1);
    prefix.erase(prefix.find('.') - 2);
    const std::vector<StoredFile> files =
        store.ListFiles(folder_, {.after = after, .limit = kListed, .prefix = prefix});
    for (const StoredFile& file : files) {
      const int64_t number = ParseInteger(file.name.substr(0, file.name.find('.'))).value_or(-1);
      if (number < 0 || file.path != PathOf(number)) continue;
      if (number == known) tail.known_version = file.info.version;
      tail.last = number;
      tail.last_version = file.info.version;
    }
    if (files.size() < kListed && !(IsAzurePath(folder_) && tail.last % kHundred == kHundred - 1)) return tail;
  } else {
    tail.known_version = VersionOf(store, known);
  }
  tail.last = Probe(store, tail.last);
  tail.last_version = tail.last == known ? tail.known_version : VersionOf(store, tail.last);
  return tail;
}

std::string Log::VersionOf(Store& store, int64_t number) const {
  return number < 0 ? "" : store.Stat(PathOf(number)).value_or(FileInfo()).version;
}

int64_t Log::Probe(Store& store, int64_t known) const {
  const auto exists = [&](int64_t number) { return store.Stat(PathOf(number)).has_value(); };
  int64_t step = 1;
  for (; exists(known + step); step *= 2) known += step;
  for (step /= 2; step > 0; step /= 2) {
    if (exists(known + step)) known += step;
  }
  return known;
}

Log::Outcome Log::Append(Store& store, int64_t number, const JsonObject& body, const Features& required) const {
  constexpr int kAttempts = 3;
  const std::string path = PathOf(number);
  const std::string text = Seal(body, required);
  const PutResult result = store.PutIfAbsent(path, text);
  if (result != PutResult::kUnknown) return result == PutResult::kCreated ? Outcome::kCommitted : Outcome::kLost;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    try {
      // A lost request may still land, so only an entry that exists settles the matter.
      if (!store.Stat(path) && store.PutIfAbsent(path, text) == PutResult::kCreated) return Outcome::kCommitted;
      return store.Read(path) == text ? Outcome::kCommitted : Outcome::kLost;
    } catch (const Error&) {
      continue;
    }
  }
  return Outcome::kUnknown;
}

void Log::FailUnknown(int64_t number) const {
  Fail(ErrorKind::kStorage, "Cannot tell whether ", Quote(PathOf(number)),
       " was written. Nothing is lost either way: look at the index, and repeat the operation if need be.");
}

}  // namespace lakedex
