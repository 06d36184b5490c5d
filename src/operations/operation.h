#pragma once

#include "common/record.h"
#include "maintenance/operations.h"

namespace lakedex {

using Records = std::vector<Record>;

// One operation, for every front end: `lakedex_<name>` in SQL, and a command of that name for Spark's driver. The
// others call it through one of those.
struct Operation {
  std::string_view name;
  // Texts, all required.
  Attributes parameters;
  Attributes options;
  Attributes columns;
  // Call it through Run.
  Records (*run)(const Workspace& work, const Record& arguments);

  Records Run(const Workspace& work, const Record& arguments) const;
};

constexpr Attribute kIndexName = {"name", DataType::kText, "index name"};
constexpr Attribute kSource = {"source", DataType::kText, "source"};

// The rows of those that change indexes.
Attributes OutcomeColumns();
Records RecordsOf(const std::vector<Outcome>& outcomes);

}  // namespace lakedex
