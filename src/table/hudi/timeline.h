#pragma once

#include <map>
#include <set>

#include "table/io.h"

namespace lakedex::hudi {

// What a completed write says it did.
struct Commit {
  struct Written {
    // Under the table.
    std::string name;
    // The partition's folder and the file id.
    std::string group;
  };

  std::vector<Written> files;
  std::vector<std::string> replaced_groups;
  std::string schema;

  size_t MemoryBytes() const { return schema.size() + ((files.size() + replaced_groups.size()) * 256); }
};

// The active timeline, up to some instant. Instants are digits, and compare as texts.
class Timeline {
 public:
  // `names` are those of the files in `folder`.
  Timeline(std::string folder, const std::vector<std::string>& names);

  // Hides all later writes. Fails if the table cannot be read as it was then.
  void EndAt(const Io& io, const std::string& instant);

  // Whether that write has completed. All before the active timeline have: failed ones were rolled back first.
  bool Has(const std::string& instant) const;
  // Null unless it is a completed write of the active timeline.
  const std::string* CompletionOf(const std::string& instant) const;
  // The completed writes, by instant.
  std::map<std::string, std::shared_ptr<const Commit>> Commits(const Io& io) const;

 private:
  struct Completed {
    std::string completion;
    std::string file;
  };

  std::string folder_;
  std::map<std::string, Completed> completed_;
  std::set<std::string> begun_;
  // Savepoints keep single instants in the timeline, long after their neighbours were archived.
  std::string start_;
  std::string last_clean_;
};

// Between an instant and the time that its writer's clock showed.
int64_t MillisOfInstant(const std::string& instant);
std::string InstantOfMillis(int64_t millis);

}  // namespace lakedex::hudi
