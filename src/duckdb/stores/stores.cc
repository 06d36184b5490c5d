#include "duckdb/stores/stores.h"

#include "duckdb/base/settings.h"
#include "storage/azure_url.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

using std::chrono::seconds;

constexpr s3::Patience kPatient{.per_attempt = seconds(15), .in_all = seconds(15), .attempts = 8, .least_attempts = 3};
constexpr s3::Patience kImpatient{.per_attempt = seconds(2), .in_all = seconds(2), .attempts = 3};

}  // namespace

Stores::Stores(ClientContext& context, Database& database, std::string optional_home)
    : context_(context),
      backoff_(database.backoff),
      optional_home_(std::move(optional_home)),
      other_(context),
      azure_(context, database.cache),
      transport_(context),
      s3_(transport_, database.cache, kPatient),
      impatient_s3_(transport_, database.cache, kImpatient) {}

void RequireStoreForHome(const std::string& path) {
  if (s3::IsS3Path(path)) {
    const s3::Location checked(path);
  } else if (IsAzurePath(path)) {
    const AzureUrl checked(path);
  } else if (IsRemote(path)) {
    OtherStore::RefuseHome(path);
  }
}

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
  if (IsAzurePath(path)) return azure_;
  if (!s3::IsS3Path(path)) return other_;
  return IsInOptionalHome(path) ? impatient_s3_ : s3_;
}

// Not all that is under the home: a table may be, if the home is a bucket's root.
bool Stores::IsInOptionalHome(std::string_view path) const {
  if (optional_home_.empty() || !path.starts_with(optional_home_)) return false;
  path.remove_prefix(optional_home_.size());
  return path == "/log" || path.starts_with("/log/") || path.starts_with("/indexes/");
}

}  // namespace lakedex::duck
