#pragma once

#include <unordered_map>

#include "index/home.h"
#include "index/omission.h"
#include "table/snapshot.h"

namespace lakedex {

// The rows that purges of a table found deleted. Every build of any of the table's indexes leaves them out.
// Files are named by fingerprint, since a path or a partition can itself hold an erased value.
class Erasure {
 public:
  // Empty if the table was never purged.
  static Erasure Load(const Io& io, const Home& home, const std::string& table_id);
  // The same for a purge, which passes over a damaged record since it writes the next.
  static Erasure LoadIntact(const Io& io, const Home& home, const std::string& table_id);

  // For the snapshot's live files, takes what it deletes. The others keep their rows, since a rollback can bring them
  // back. `snapshot` must have been opened after this was loaded, so that no earlier record knows a later state.
  void Update(const Io& io, const Snapshot& snapshot);
  // Follows the record that was loaded. Returns false if another purge has done so first.
  bool Save(const Io& io) const;

  // Null if none of the file's rows are erased.
  std::shared_ptr<const Omission> OmissionOf(const DataFile& file) const;

 private:
  static Erasure Read(const Io& io, const Home& home, const std::string& table_id, bool skips_damage);
  void Merge(std::string_view record);

  std::string folder_;
  // The records that were there, sorted.
  std::vector<std::string> names_;
  std::unordered_map<uint64_t, std::shared_ptr<const Omission>> by_file_;
};

// What a snapshot deletes from one of its files, or null. It reads the file if there are equality deletes.
std::shared_ptr<const Omission> DeletedRows(const Io& io, const Snapshot& snapshot, const DataFile& file);

uint64_t OmittedRows(const Omission* omission);
// Such a file is not even listed in a run.
bool OmitsAllRows(const Omission* omission, const DataFile& file);

}  // namespace lakedex
