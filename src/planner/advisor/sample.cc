#include "planner/advisor/sample.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "common/parallel.h"
#include "planner/table_files.h"

namespace lakedex::advisor {
namespace {

constexpr uint64_t kStretches = 32;
constexpr uint64_t kStretchRows = kBlockRows;
constexpr uint64_t kLongStretches = 4;
constexpr uint64_t kLongStretchRows = 64 * kStretchRows;
constexpr uint64_t kWholeTableRows = 4 * kStretches * kStretchRows;
constexpr uint64_t kMostFiles = 256;
constexpr uint64_t kMostValues = 4'000'000;

uint64_t AffordableRows(size_t columns) {
  return std::max(4 * kStretchRows, kMostValues / std::max<size_t>(columns, 1));
}

// By the file's place.
std::map<size_t, Bitmap> Positions(const std::vector<FileScan>& files, const FileTotals& table, uint64_t affordable,
                                   uint64_t rows, uint64_t stretch_rows) {
  const uint64_t length = std::clamp<uint64_t>(table.rows / table.files, 1, stretch_rows);
  const uint64_t stretches = std::min(std::min(rows, affordable) / length, kMostFiles);
  const bool takes_all = table.rows <= std::min(kWholeTableRows, affordable) && table.files <= kMostFiles;
  std::map<size_t, Bitmap> positions;
  uint64_t first = 0;
  uint64_t stretch = 0;
  for (size_t place = 0; place < files.size(); first += files[place++].file->rows) {
    const DataFile& file = *files[place].file;
    const auto take = [&](uint64_t from, uint64_t count) {
      for (uint64_t at = from; at < std::min(from + count, file.rows); ++at) positions[place].Add(at);
    };
    if (takes_all) take(0, file.rows);
    for (uint64_t taken = 0; !takes_all && stretch < stretches; ++stretch, taken += length) {
      const auto start = static_cast<uint64_t>(Int128{table.rows} * ((2 * stretch) + 1) / (Int128{2} * stretches));
      if (start >= first + file.rows) break;
      // Only Parquet can be entered in the middle.
      const bool can_seek = file.format == FileFormat::kParquet && file.rows > length;
      take(can_seek ? std::min(start - first, file.rows - length) : taken, length);
    }
  }
  return positions;
}

}  // namespace

Sample::Sample(const Io& io, const Snapshot& snapshot, std::vector<Field> fields)
    : Sample(io, snapshot, std::move(fields), kStretches, kStretchRows) {}

const Sample& Sample::WithLongStretches() const {
  const uint64_t length = std::min(kLongStretchRows, AffordableRows(fields_.size()) / kLongStretches);
  if (rows_.size() >= table_.rows || std::min(length, table_.rows / table_.files) < 4 * kStretchRows) return *this;
  if (!with_long_stretches_) with_long_stretches_.reset(new Sample(io_, snapshot_, fields_, kLongStretches, length));
  return *with_long_stretches_;
}

Sample::Sample(const Io& io, const Snapshot& snapshot, std::vector<Field> fields, uint64_t stretches,
               uint64_t stretch_rows)
    : io_(io), snapshot_(snapshot), fields_(std::move(fields)), files_(FilesOf(io, snapshot, {})) {
  struct Part {
    size_t file;
    Bitmap wanted;
    std::vector<uint64_t> positions;
    std::vector<std::vector<Scalar>> columns;
  };

  for (const FileScan& scan : files_) {
    table_.Add(*scan.file);
    identity_bytes_ += scan.file->Identity().size();
  }
  if (table_.rows == 0) return;
  std::vector<Part> parts;
  for (auto& [file, wanted] :
       Positions(files_, table_, AffordableRows(fields_.size()), stretches * stretch_rows, stretch_rows)) {
    parts.push_back({file, std::move(wanted)});
  }
  ParallelFor(ReadersFor(snapshot.info().root, io.host.threads()), parts.size(), [&](size_t i) {
    Part& part = parts[i];
    part.columns.resize(fields_.size());
    const auto keep = [&](uint64_t position, std::span<const Scalar> row) {
      part.positions.push_back(position);
      for (size_t column = 0; column < row.size(); ++column) part.columns[column].push_back(row[column]);
    };
    io.host.ReadRowsAt(*files_[part.file].file, fields_, MissingColumnPolicyOf(snapshot.schema()), part.wanted, keep);
  });

  uint32_t stretch = 0;
  for (const Part& part : parts) {
    for (size_t i = 0; i < part.positions.size(); ++i) {
      if (i % stretch_rows == 0) ++stretch;
      rows_.push_back({stretch, static_cast<int64_t>(part.file), static_cast<int64_t>(part.positions[i])});
    }
  }
  for (size_t column = 0; column < fields_.size() && !rows_.empty(); ++column) {
    io.host.CheckInterrupt();
    std::vector<Scalar> values;
    for (Part& part : parts) std::ranges::move(std::exchange(part.columns[column], {}), std::back_inserter(values));
    AddColumn(fields_[column], std::move(values));
  }
}

void Sample::AddColumn(const Field& field, std::vector<Scalar> values) {
  Column& column = columns_[field.term()] = {field, {}, std::vector<uint32_t>(values.size())};
  std::vector<uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return values[a] < values[b]; });
  std::vector<uint32_t> stretches_by_value;
  size_t far_repeats = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const uint32_t row = order[i];
    if (i == 0 || values[row] != column.values.back()) {
      column.values.push_back(std::move(values[row]));
      stretches_by_value.push_back(1);
    } else if (rows_[row].stretch != rows_[order[i - 1]].stretch) {
      ++stretches_by_value.back();
      far_repeats += rows_[row].stretch > rows_[order[i - 1]].stretch + 1 ? 1 : 0;
    }
    column.ranks[row] = static_cast<uint32_t>(column.values.size() - 1);
  }
  // Chao's estimate of the values not seen. It counts stretches, since rows within one are not independent.
  const auto rows = static_cast<double>(rows_.size());
  const auto once = static_cast<double>(std::ranges::count(stretches_by_value, 1));
  const auto twice = static_cast<double>(std::ranges::count(stretches_by_value, 2));
  const double if_all_new = once * std::max(0.0, (static_cast<double>(table_.rows) / rows) - 1);
  // A run of equal values that crosses into the next stretch is no sign that values recur.
  const double recurring = std::max(0.0, twice - rows_.back().stretch);
  const double unseen = recurring > 0 ? std::min(if_all_new, once * once / (2 * twice)) : if_all_new;
  column.distinct = static_cast<double>(column.values.size()) + unseen;
  column.repeats = rows / std::accumulate(stretches_by_value.begin(), stretches_by_value.end(), 0.0);
  constexpr size_t kTellingRepeats = 8;
  if (column.distinct < static_cast<double>(table_.rows) / column.repeats / 2) {
    column.possible = column.distinct;
  } else if (far_repeats >= kTellingRepeats && twice > 0) {
    column.possible = static_cast<double>(column.values.size()) + (once * once / (2 * twice));
  } else {
    column.possible = std::numeric_limits<double>::infinity();
  }
}

const Sample::Column* Sample::Find(const Term& term) const {
  const auto found = columns_.find(term);
  return found == columns_.end() ? nullptr : &found->second;
}

std::optional<RowBytes> Sample::BytesOf(const Field& column) const {
  constexpr size_t kFooters = 16;
  return column.term().is_column() ? ProbeBytes(io_, files_, column, kFooters) : std::nullopt;
}

std::vector<uint32_t> Sample::RowsIn(const Predicate& predicate) const {
  std::vector<uint32_t> rows(rows_.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const auto& [term, wanted] : predicate) {
    const Column* column = Find(term);
    if (column == nullptr) continue;
    std::vector<bool> passes;
    passes.reserve(column->values.size());
    for (const Scalar& value : column->values) passes.push_back(wanted.Contains(value));
    std::erase_if(rows, [&](uint32_t row) { return !passes[column->ranks[row]]; });
  }
  return rows;
}

double Sample::ShareIn(const Term& term, const ValueSet& wanted) const {
  const Column* column = Find(term);
  if (column == nullptr) return 1;
  const auto rows = static_cast<double>(rows_.size());
  const auto hits = static_cast<double>(RowsIn({{term, wanted}}).size());
  const double if_even = static_cast<double>(std::max<size_t>(wanted.ranges().size(), 1)) / column->distinct;
  // A value's few rows say little, whether the sample met them or not.
  const bool is_rare = hits <= 2 * column->repeats * static_cast<double>(wanted.ranges().size());
  if (wanted.has_only_points() && is_rare && column->distinct > 2 * static_cast<double>(column->values.size())) {
    return std::min(1.0, if_even);
  }
  return std::max(hits, 1.0) / rows;
}

}  // namespace lakedex::advisor
