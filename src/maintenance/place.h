#pragma once

#include "maintenance/operations.h"
#include "table/snapshot.h"

namespace lakedex {

// What has become of an index's table.
struct TableFate {
  enum class Kind : uint8_t {
    kPresent,
    // Another table is where it was.
    kReplaced,
    // The store, or the catalog, says that nothing is there.
    kMissing,
    // Plain files that this engine cannot read with the index's options. Each can still be looked for.
    kUnreadable,
  };

  Kind kind = Kind::kPresent;
  // Only if it is present.
  std::shared_ptr<const Snapshot> snapshot;
  // Why not.
  std::optional<Error> error;

  // Fails if the store does not answer, the catalog is not attached, or the table is damaged.
  static TableFate Of(const Io& io, const Definition& definition);
};

bool IsOfPlainFiles(const Definition& definition);
// Whether a plain file that one of the index's runs lists is still there, unchanged.
bool PlainFileExists(Store& store, const Definition& definition, const DataFile& listed);

// Whether two paths or globs can lead to the same file, or start in the same folder.
bool Overlap(std::string_view left, std::string_view right);

// A source as the subject of an erasure: the table that is there now, and all that was ever indexed there.
class Place {
 public:
  Place(const Workspace& work, const std::string& source);

  // Null if none can be opened.
  const std::shared_ptr<const Snapshot>& table() const { return table_; }
  const std::string& path() const { return paths_.front(); }

  // Those that the home's log names, in any state.
  std::vector<Registration> Indexes() const;
  // For a folder that the home's log does not name: whether it may hold rows of this place.
  bool MayOwn(const Index& orphan) const;
  // For when the home has nothing of it: fails with the reason that there is no table, if there is none.
  void RequireTable() const;

 private:
  // Fails with kIndexDamaged if nothing is left of its definition.
  bool Holds(const Index& index) const;
  bool IsAt(const std::string& source) const;

  const Workspace& work_;
  std::shared_ptr<const Snapshot> table_;
  std::optional<Error> error_;
  std::vector<std::string> paths_;
  // The source as it was given, and as the catalog spells it.
  std::set<std::string> names_;
};

}  // namespace lakedex
