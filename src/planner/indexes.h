#pragma once

#include "index/home.h"
#include "planner/index_scan.h"

namespace lakedex {

// The home as queries see it: one that cannot be read has no indexes, with a warning.

void WarnOfHome(const Io& io, const Home& home, const Error& error);
std::vector<Index> IndexesOf(const Io& io, const Home& home, const std::string& table_id);
std::vector<Index> IndexesIn(const Io& io, const Home& home);
std::shared_ptr<const HomeState> ReadHome(const Io& io, const Home& home);
// Whether the table has one that is not deleted.
bool HasIndexes(const Io& io, const Home& home, const std::string& table_id);

// The keys of those, each with whether some index can be searched by it alone.
std::map<Term, bool> IndexedTerms(const Io& io, const Home& home, const std::string& table_id);

// What a query does with a table's columns, by their ids, as far as is known before it is optimized.
struct ColumnNeeds {
  std::set<int> read;
  // Compared, sorted or aggregated.
  std::set<int> tested;
};
// False only if none of the table's indexes can serve such a query.
bool MayServe(const Io& io, const Home& home, const std::string& table_id, const ColumnNeeds& needs);

// For damage that a running scan met: fails with the cause, and keeps later plans off this version of the index.
[[noreturn]] void FailDamagedScan(const Io& io, const IndexScan& scan, const Error& damage);
void RequireNoKnownDamage(const Io& io, const Index& index, const IndexState& state);

}  // namespace lakedex
