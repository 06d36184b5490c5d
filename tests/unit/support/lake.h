#pragma once

#include "maintenance/operations.h"
#include "support/faulty_store.h"
#include "support/memory_store.h"
#include "support/text_engine.h"

namespace lakedex::testing {

// Pairs of id and amount, sorted.
using Rows = std::vector<std::pair<int64_t, int64_t>>;

// The table of make_table.py and a home, both in memory. Copying it copies all their files.
struct Lake {
  static constexpr std::string_view kHome = "/index-home";

  // At the stage "first".
  Lake();

  static std::string Root();
  // Makes a stage of make_table.py the table's current state.
  void MoveTo(const std::string& name);
  // Removes the data file that the stage "deleted" has dropped, as an expiry of snapshots does.
  void RemoveDroppedFile();
  // From the model of the table's writer.
  Rows Expected();
  std::vector<std::string> HomeFiles() const;

  MemoryStore store;
  std::string stage;
};

struct Answer {
  Rows rows;
  bool used_index = false;
  size_t data_files = 0;
};

// All rows, by a filter on the key.
Answer QueryIn(const Workspace& work);

// One user of a lake, with a cache of its own.
struct Process {
  explicit Process(Lake& lake);

  // The index "i" on id, which includes amount.
  Outcome Create(bool replace = false) const;
  Answer Query() const { return QueryIn(work); }

  FaultyStore store;
  Cache cache;
  KnownDamage known_damage;
  TextEngine engine;
  Workspace work;
};

}  // namespace lakedex::testing
