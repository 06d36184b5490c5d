#pragma once

#include <mutex>

#include "maintenance/engine.h"
#include "maintenance/holdings.h"

namespace lakedex {

// A condition, and the columns that it is written in. They are those of several tables, so only their names count.
struct Question {
  Schema schema;
  Condition condition;

  // Each that the condition constrains, once.
  std::vector<Term> Terms() const;
};

// Counts the entries of one table's runs that match a question, or may. What an entry does not tell, its row in the
// table does; if the table no longer has the file, the entry may match.
class Matching {
 public:
  // `snapshot` is null if the table cannot be read.
  Matching(const Io& io, Engine& engine, const Question& question, std::shared_ptr<const Snapshot> snapshot);

  // Fails with kIndexDamaged.
  uint64_t CountIn(const Run& run);

 private:
  class OfRun;

  // The matching rows of a live file, deleted ones included. Null if they cannot be told. Thread-safe.
  std::shared_ptr<const Bitmap> RowsOf(const DataFile& file);

  const Io& io_;
  Engine& engine_;
  const Question& question_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::optional<LiveFiles> live_;
  // The table's column for each of the question's terms that it has.
  std::map<Term, Field> columns_;
  std::mutex mutex_;
  std::map<const DataFile*, std::shared_ptr<const Bitmap>> rows_;
};

}  // namespace lakedex
