#pragma once

#include "index/cover.h"
#include "planner/table_probe.h"
#include "table/snapshot.h"

namespace lakedex::advisor {

// Stretches of neighbouring rows from all over a table, so that it shows how values cluster too. A small table is
// read whole.
class Sample {
 public:
  struct Column {
    Field field;
    // Distinct, in order.
    std::vector<Scalar> values;
    // By row: a place in `values`.
    std::vector<uint32_t> ranks;
    // Estimated for the whole table.
    double distinct = 1;
    // How many values a far longer table would have. Infinite if they do not recur.
    double possible = 1;
    // How many rows of a stretch share a value.
    double repeats = 1;
  };

  struct Row {
    uint32_t stretch;
    int64_t file;
    int64_t position;
  };

  // The fields are scalars. `io` and `snapshot` must outlive the sample.
  Sample(const Io& io, const Snapshot& snapshot, std::vector<Field> fields);

  // One of a few long stretches, which show patterns that the short ones cut off. It is read when it is first asked
  // for. This one, if it has all rows or the files are short.
  const Sample& WithLongStretches() const;

  const FileTotals& table() const { return table_; }
  // What a run takes to list the files.
  uint64_t identity_bytes() const { return identity_bytes_; }
  const std::vector<Row>& rows() const { return rows_; }
  const Column* Find(const Term& term) const;
  // From some footers, for a whole column of any type.
  std::optional<RowBytes> BytesOf(const Field& column) const;

  // These two pass over terms that were not sampled.
  std::vector<uint32_t> RowsIn(const Predicate& predicate) const;
  // Of the table's rows. It is never 0, since the sample may have missed them.
  double ShareIn(const Term& term, const ValueSet& wanted) const;

 private:
  Sample(const Io& io, const Snapshot& snapshot, std::vector<Field> fields, uint64_t stretches, uint64_t stretch_rows);
  void AddColumn(const Field& field, std::vector<Scalar> values);

  const Io& io_;
  const Snapshot& snapshot_;
  std::vector<Field> fields_;
  std::vector<FileScan> files_;
  mutable std::unique_ptr<Sample> with_long_stretches_;
  FileTotals table_;
  uint64_t identity_bytes_ = 0;
  std::vector<Row> rows_;
  std::map<Term, Column> columns_;
};

}  // namespace lakedex::advisor
