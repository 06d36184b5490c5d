#pragma once

#include <map>
#include <mutex>

#include "parquet/excerpt.h"
#include "table/field.h"

namespace lakedex {

// How a data file may know a column, or a field of a struct.
struct ColumnName {
  int id = 0;
  std::vector<std::string> names;
  // Of a struct, those that are wanted. Empty for all others.
  std::vector<ColumnName> fields;

  static ColumnName Of(const Field& stored);
  void Encode(std::string& out) const;
  static ColumnName Decode(ByteReader& in);
};

// Picks the columns of a file that a scan needs. It leaves the matching itself to the engine's reader: an excerpt has
// every column that some engine might take for a wanted one. Thread-safe.
class ColumnChoice {
 public:
  explicit ColumnChoice(std::vector<ColumnName> wanted) : wanted_(std::move(wanted)) {}

  const std::vector<ColumnName>& wanted() const { return wanted_; }
  // It lasts as long as the choice.
  const parquet::Projection& In(const std::shared_ptr<const parquet::FileSchema>& schema) const;

 private:
  std::vector<ColumnName> wanted_;
  mutable std::mutex mutex_;
  // By FileSchema::encoded(), which each keeps alive.
  mutable std::map<std::string_view, parquet::Projection> projections_;
};

}  // namespace lakedex
