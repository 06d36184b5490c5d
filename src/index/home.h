#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "index/index.h"

namespace lakedex {

struct Registration {
  std::string name;
  std::string id;
  std::string table_id;

  bool operator==(const Registration&) const = default;
};

// Which indexes exist, after one entry of the home's log.
class HomeState {
 public:
  int64_t number() const { return number_; }
  // By name in lower case.
  const std::map<std::string, Registration>& indexes() const { return by_name_; }
  const Registration* Find(std::string_view name) const;
  std::vector<const Registration*> OfTable(const std::string& table_id) const;
  size_t MemoryBytes() const { return by_name_.size() * 4 * sizeof(Registration); }

 private:
  friend class Home;

  void Add(const Registration& registration);
  void Remove(const std::string& name);

  int64_t number_ = -1;
  // The version of the entry's file, which shows whether the home was removed and made anew.
  std::string file_version_;
  std::map<std::string, Registration> by_name_;
  std::multimap<std::string, std::string> names_by_table_;
};

struct HomeChange {
  // Takes the place of any index of that name.
  std::optional<Registration> add;
  std::optional<std::string> remove_name;
  // Indexes whose ids start with one of these, and whose builds began before this change, may not be added.
  std::vector<std::string> revoked;
};

// The folder that holds indexes. Any number of processes share it, without locks.
class Home {
 public:
  explicit Home(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string indexes_folder() const { return path_ + "/indexes"; }
  std::string log_folder() const { return path_ + "/log"; }
  Index IndexOf(const Registration& registration) const {
    return {registration.name, indexes_folder() + "/" + registration.id};
  }

  // The start of the ids of a table's indexes.
  static std::string IdPrefix(const std::string& table_id);
  static std::string NewId(const std::string& table_id);
  static bool IsId(std::string_view name);

  // Fails with kIndexDamaged.
  std::shared_ptr<const HomeState> Read(const Io& io) const;
  // For queries: a remote home's state may be a second old.
  std::shared_ptr<const HomeState> ReadRecent(const Io& io) const;
  bool WasRevoked(const Io& io, const std::string& id, int64_t after, int64_t last) const;

  // Commits what `decide` makes of the newest state, and asks again if another writer was first. Sets `published`
  // if the commit happened, or may have although this throws.
  void Commit(const Io& io, const std::function<std::optional<HomeChange>(const HomeState&)>& decide,
              bool* published = nullptr) const;
  // Commits these as all the indexes that there are, whatever the log held.
  void Reset(const Io& io, const std::vector<Registration>& indexes) const;

 private:
  Log log() const { return Log(log_folder()); }
  HomeState Replay(Store& store, const HomeState* known, int64_t last) const;
  // The earlier state against which the checkpoint after `state` may be a summary.
  std::optional<HomeState> BaseFor(Store& store, const HomeState& state) const;

  std::string path_;
};

}  // namespace lakedex
