#pragma once

#include "maintenance/deleted_count.h"
#include "maintenance/place.h"

namespace lakedex {

// Says which entries a purge keeps, by the newest state of their table. Unless it is a dry run, it records the table's
// deleted rows, after which no build that begins takes them in.
class Verdict {
 public:
  // For an index's table, whatever has become of it.
  Verdict(const Workspace& work, Definition definition, bool dry_run);
  // For the table that was found at `source`.
  Verdict(const Workspace& work, const Snapshot& table, const std::string& source, bool dry_run);

  // For a table that has given way to another, even if its files can still be read.
  static Verdict OfReplaced(const Workspace& work, Definition definition, bool dry_run);

  // Looks at the table, and decides anew if that has changed. The others need one call of this.
  void Renew();
  // Fails if nothing is where the table was.
  void RequireFound() const;

  // Null if the table is not there, or not for this engine to read.
  const Snapshot* snapshot() const { return table_.snapshot.get(); }
  // Whether another table has taken its place.
  bool is_replaced() const { return table_.kind == TableFate::Kind::kReplaced; }
  // A Sieve.
  bool Keeps(RunFile& listed) const;
  DeletedCount Count(const std::vector<HeldRun>& held) const;
  // What a user should know if this verdict has taken entries away, or nothing.
  std::string note() const;

 private:
  TableFate Open() const;
  bool Exists(const DataFile& listed) const;

  const Workspace& work_;
  Definition definition_;
  bool dry_run_;
  bool is_replaced_ = false;
  TableFate table_;
  std::optional<LiveFiles> live_;
  Erasure erasure_;
};

}  // namespace lakedex
