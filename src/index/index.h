#pragma once

#include <memory>
#include <string>

#include "index/log.h"
#include "index/state.h"
#include "table/io.h"

namespace lakedex {

// An index's folder. Its name is an id that is never used again, so what was read from it may be cached for good.
class Index {
 public:
  Index(std::string name, std::string folder) : name_(std::move(name)), folder_(std::move(folder)) {}

  const std::string& name() const { return name_; }
  const std::string& folder() const { return folder_; }
  std::string PathOf(std::string_view file_name) const { return Concat(folder_, "/", file_name); }
  std::string definition_path() const { return PathOf("definition.json"); }
  Log log() const { return Log(PathOf("log")); }

  // These fail with kIndexDamaged.
  std::shared_ptr<const IndexState> Head(const Io& io) const;
  // For queries: in a remote home it may be a second old.
  std::shared_ptr<const IndexState> RecentHead(const Io& io) const;
  std::shared_ptr<const IndexState> Entry(const Io& io, int64_t number) const;
  // For old entries, which nothing depends on: null if the entry is damaged.
  std::shared_ptr<const IndexState> EntryIfIntact(const Io& io, int64_t number) const;
  // The same for the entries from `first` up to, but not including, `end`.
  std::vector<std::shared_ptr<const IndexState>> EntriesIfIntact(const Io& io, int64_t first, int64_t end) const;

  // Whether the files of the last head that this process read have since been released for removal.
  bool WasOvertaken(const Io& io) const;
  // What to tell a user after the cause of a kIndexDamaged.
  std::string RepairAdvice(Host& host) const { return Concat("Run ", host.Spell({Remedy::Step::kRepair, name_}), "."); }

 private:
  IndexState Read(Store& store, int64_t number) const;

  std::string name_;
  std::string folder_;
};

}  // namespace lakedex
