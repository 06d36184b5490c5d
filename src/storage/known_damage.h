#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace lakedex {

// The damage that running queries have met, so that later ones avoid it. Unlike a cache it forgets nothing by itself.
// Thread-safe.
class KnownDamage {
 public:
  // It holds for one version of what is in the folder, and replaces what was known of another.
  void Note(const std::string& folder, int64_t version, std::string cause) {
    const std::scoped_lock lock(mutex_);
    by_folder_[folder] = {version, std::move(cause)};
  }

  std::optional<std::string> CauseOf(const std::string& folder, int64_t version) const {
    const std::scoped_lock lock(mutex_);
    const auto found = by_folder_.find(folder);
    if (found == by_folder_.end() || found->second.first != version) return std::nullopt;
    return found->second.second;
  }

  void Forget(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    by_folder_.erase(folder);
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::pair<int64_t, std::string>> by_folder_;
};

}  // namespace lakedex
