#include "storage/path.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "common/error.h"

namespace lakedex {
namespace {

std::string_view Scheme(std::string_view path) {
  const auto is_letter = [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '+'; };
  const size_t end = std::ranges::find_if_not(path, is_letter) - path.begin();
  return end > 1 && path.substr(end).starts_with(":/") ? path.substr(0, end) : std::string_view();
}

}  // namespace

std::string_view RemoteScheme(std::string_view path) {
  const std::string_view scheme = Scheme(path);
  return scheme == "file" ? std::string_view() : scheme;
}

std::string_view WithoutScheme(std::string_view path) {
  const std::string_view scheme = Scheme(path);
  if (scheme.empty()) return path;
  path.remove_prefix(scheme.size() + 1);
  if (!path.starts_with("//")) return path;
  // Writers that are given a relative warehouse record file://relative/path.
  if (scheme == "file" && !path.starts_with("//localhost/")) return path.substr(2);
  return path.substr(std::min(path.size(), path.find('/', 2)));
}

void RequirePlainUrl(std::string_view path) {
  if (!IsRemote(path)) return;
  const std::string_view origin = path.substr(0, path.size() - WithoutScheme(path).size());
  // Azure's container@account holds no secret.
  const bool has_user = origin.find('@') != std::string_view::npos && !path.starts_with("abfs");
  if (has_user || path.find('?') != std::string_view::npos) {
    Fail(ErrorKind::kUsage,
         "A URL must have no user name and no query. Give the credentials to the engine: with CREATE SECRET in "
         "DuckDB, or in Hadoop's configuration on Spark.");
  }
}

std::string AbsolutePath(std::string_view path) {
  if (IsRemote(path)) {
    while (path.ends_with('/') && !path.ends_with("://")) path.remove_suffix(1);
    return std::string(path);
  }
  std::string local(WithoutScheme(path));
  if (local == "~" || local.starts_with("~/")) {
    if (const char* home = std::getenv("HOME")) local.replace(0, 1, home);
  }
  if (!local.starts_with('/')) {
    std::error_code ignored;
    local = std::filesystem::current_path(ignored).string() + "/" + local;
  }
  if (local.find("/.") != std::string::npos || local.find("//") != std::string::npos) {
    // ".." after a link leads elsewhere than its spelling says, so only the file system can resolve it.
    std::error_code failed;
    const auto resolved = local.find("/..") == std::string::npos ? std::filesystem::path(local).lexically_normal()
                                                                 : std::filesystem::weakly_canonical(local, failed);
    if (!failed) local = resolved.string();
  }
  while (local.size() > 1 && local.ends_with('/')) local.pop_back();
  return local;
}

std::string_view ParentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

std::string_view NameOf(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace lakedex
