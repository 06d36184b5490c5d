#include "duckdb/stores/stores.h"

#include "storage/path.h"

namespace lakedex::duck {
namespace {

using std::chrono::seconds;

constexpr s3::Patience kPatient{.per_attempt = seconds(15), .in_all = seconds(15), .attempts = 8, .least_attempts = 3};
constexpr s3::Patience kImpatient{.per_attempt = seconds(2), .in_all = seconds(2), .attempts = 3};

struct Outage {
  std::string message;
  std::chrono::steady_clock::time_point until;
  seconds pause;

  size_t MemoryBytes() const { return message.size(); }
};

}  // namespace

Stores::Stores(ClientContext& context, Cache& cache, std::string optional_home)
    : context_(context),
      cache_(cache),
      optional_home_(std::move(optional_home)),
      other_(context),
      transport_(context),
      s3_(transport_, cache, kPatient),
      impatient_s3_(transport_, cache, kImpatient) {}

Store& Stores::Route(const std::string& path) {
  const bool is_local = RemoteScheme(path).empty();
  const std::string checked(is_local ? WithoutScheme(path) : path);
  db::DBConfig& config = db::DBConfig::GetConfig(context_);
  if (!config.CanAccessFile(checked, db::FileType::FILE_TYPE_REGULAR) &&
      !config.CanAccessFile(checked, db::FileType::FILE_TYPE_DIR)) {
    Fail(ErrorKind::kStorage, "Cannot access ", Quote(path),
         ": enable_external_access is off, and allowed_directories does not hold it.");
  }
  if (db::FileSystem::GetFileSystem(context_).IsDisabledForPath(checked)) {
    Fail(ErrorKind::kStorage, "Cannot access ", Quote(path), ": disabled_filesystems names its file system.");
  }
  if (is_local) return local_;
  if (!s3::IsS3Path(path)) return other_;
  return IsInOptionalHome(path) ? impatient_s3_ : s3_;
}

// Not all that is under the home: a table may be, if the home is a bucket's root.
bool Stores::IsInOptionalHome(std::string_view path) const {
  if (optional_home_.empty() || !path.starts_with(optional_home_)) return false;
  path.remove_prefix(optional_home_.size());
  return path == "/log" || path.starts_with("/log/") || path.starts_with("/indexes/");
}

void Stores::RequireNoOutage() {
  const auto outage = cache_.Find<Outage>("outage " + optional_home_);
  if (outage && std::chrono::steady_clock::now() < outage->until) {
    Fail(ErrorKind::kStorage, outage->message, " Queries leave the home alone for ", outage->pause.count(), " s.");
  }
}

void Stores::RecordOutage(const Error& error) {
  constexpr seconds kShortestPause(5);
  constexpr seconds kLongestPause(80);
  const std::string key = "outage " + optional_home_;
  const auto now = std::chrono::steady_clock::now();
  const auto last = cache_.Find<Outage>(key);
  if (last && now < last->until) return;
  const bool goes_on = last && now < last->until + kLongestPause;
  const seconds pause = goes_on ? std::min(2 * last->pause, kLongestPause) : kShortestPause;
  cache_.Put<Outage>(key, std::make_shared<Outage>(Outage{error.what(), now + pause, pause}));
}

}  // namespace lakedex::duck
