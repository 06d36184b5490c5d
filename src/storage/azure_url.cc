#include "storage/azure_url.h"

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "storage/path.h"

namespace lakedex {

bool IsAzurePath(std::string_view path) {
  const std::string_view scheme = RemoteScheme(path);
  return scheme == "az" || scheme == "azure" || scheme == "abfs" || scheme == "abfss";
}

AzureUrl::AzureUrl(const std::string& path) : key(path.substr(std::min(path.find("://"), path.size() - 3) + 3)) {
  const auto take_part = [this] {
    std::string part = key.substr(0, key.find('/'));
    key.erase(0, part.size() + 1);
    return part;
  };
  container = take_part();
  if (const size_t at = container.find('@'); at != std::string::npos) {
    host = container.substr(at + 1);
    container.erase(at);
  } else if (container.find('.') != std::string::npos) {
    host = std::exchange(container, take_part());
  }
  if (const size_t dfs = host.find(".dfs."); dfs != std::string::npos) host.replace(dfs, 4, ".blob");
  if (container.empty() || path.find("://") == std::string::npos) {
    Fail(ErrorKind::kUsage, Quote(path),
         " has no container. Write az://container/folder, or abfss://container@account.dfs.core.windows.net/folder.");
  }
}

std::string AzureUrl::AsBlob() const {
  return Concat("az://", host, host.empty() ? "" : "/", container, key.empty() ? "" : "/", key);
}

}  // namespace lakedex
