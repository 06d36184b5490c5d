#include "duckdb/scan/index_cursor.h"

#include "duckdb/base/derive.h"
#include "duckdb/base/values.h"
#include "duckdb/entries/assemble.h"

namespace lakedex::duck {
namespace {

// The query does not look at the fields that no piece fills, but operators may copy them. `pieces` lead through
// `field`, which is `depth` steps into the column.
void BlankOtherFields(const Field& field, const std::vector<Piece>& pieces, size_t depth, Vector& vector, idx_t offset,
                      idx_t count) {
  for (size_t i = 0; i < field.children.size(); ++i) {
    Vector& child = StructField(vector, i);
    std::vector<Piece> inner;
    std::ranges::copy_if(pieces, std::back_inserter(inner),
                         [&](const Piece& piece) { return piece.path[depth] == field.children[i].id; });
    for (idx_t row = offset; inner.empty() && row < offset + count; ++row) FlatVector::SetNull(child, row, true);
    if (!inner.empty() && inner.front().path.size() > depth + 1) {
      BlankOtherFields(field.children[i], inner, depth + 1, child, offset, count);
    }
  }
}

}  // namespace

IndexCursor::IndexCursor(ClientContext& context, const Io& io, const IndexScan& scan,
                         const std::vector<Output>& outputs, const DisplayPath& display_path)
    : scan_(scan), outputs_(outputs), display_path_(display_path), selector_(io, scan), filters_(context, outputs) {
  db::vector<bool> is_filtered;
  for (size_t i = 0, column = 0; i < outputs.size(); ++i) {
    columns_.push_back(outputs[i].kind == Output::Kind::kColumn ? column++ : 0);
    is_filtered.push_back(outputs[i].filter != nullptr);
    if (is_filtered.back()) filtered_.push_back({i});
  }
  if (!filtered_.empty()) unfiltered_.Initialize(context, TypesOf(outputs), is_filtered, kBlockRows);
}

void IndexCursor::Open(size_t task) {
  next_ = task * kBlocksAtOnce;
  end_ = std::min(next_ + kBlocksAtOnce, scan_.blocks.size());
  std::ranges::stable_sort(filtered_, {}, [&](const Filtered& one) {
    // An expression may fail on rows that a plain comparison drops.
    const bool may_fail = HasExpression(*outputs_[one.output].filter);
    return may_fail ? 2 : static_cast<double>(one.passed) / static_cast<double>(one.seen);
  });
}

bool IndexCursor::Next(DataChunk& chunk) {
  if (next_ < end_ && next_ % kBlocksAtOnce == 0) selector_.Expect(next_);
  chunk.Reset();
  while (next_ < end_ && chunk.size() + scan_.blocks[next_].block.rows() <= STANDARD_VECTOR_SIZE) {
    Append(scan_.blocks[next_++], chunk);
  }
  return chunk.size() > 0;
}

void IndexCursor::Append(const BlockScan& block, DataChunk& chunk) {
  const RunScan& run = scan_.runs[block.run];
  if (block.is_spent) return;
  bytes_read_ += block.block.StoredBytes(run.primitives);
  std::vector<uint32_t>& rows = selector_.Select(block);
  KeepPassing(run, rows);
  if (rows.empty()) return;
  const idx_t offset = chunk.size();
  SetRows(chunk, offset + rows.size());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i].is_only_filtered) AppendOutput(run, i, rows, chunk.data[i], offset);
  }
}

// Each column is put together only for the rows that passed the filters before it.
void IndexCursor::KeepPassing(const RunScan& run, std::vector<uint32_t>& rows) {
  unfiltered_.Reset();
  for (Filtered& filtered : filtered_) {
    if (rows.empty()) return;
    AppendOutput(run, filtered.output, rows, unfiltered_.data[filtered.output], 0);
    SetSize(unfiltered_.data[filtered.output], rows.size());
    Survivors survivors(rows.size());
    filters_.Apply(filtered.output, unfiltered_, survivors);
    filtered.seen += rows.size();
    filtered.passed += survivors.count();
    if (survivors.count() == rows.size()) continue;
    for (idx_t i = 0; i < survivors.count(); ++i) rows[i] = rows[survivors.At(i)];
    rows.resize(survivors.count());
    // An OR gives the rows of one side after those of the other.
    if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  }
}

void IndexCursor::AppendOutput(const RunScan& run, size_t output, const std::vector<uint32_t>& rows, Vector& result,
                               idx_t offset) {
  const Output::Kind kind = outputs_[output].kind;
  if (kind == Output::Kind::kPosition) {
    int64_t* out = MutableData<int64_t>(result) + offset;
    for (const uint32_t row : rows) *out++ = static_cast<int64_t>(selector_.decoder().PositionAt(row));
  } else if (kind == Output::Kind::kFileName) {
    for (const uint32_t row : rows) result.SetValue(offset++, Value(display_path_(selector_.FileAt(row))));
  } else if (kind != Output::Kind::kColumn) {
    Repeat(Value(outputs_[output].type), offset + rows.size(), result);
  } else if (const std::vector<Piece>& pieces = run.columns[columns_[output]]; pieces.empty()) {
    AppendPartitionValues(*outputs_[output].field, rows, result, offset);
  } else {
    AppendPieces(*outputs_[output].field, pieces, rows, result, offset);
  }
}

void IndexCursor::AppendPieces(const Field& column, const std::vector<Piece>& pieces, const std::vector<uint32_t>& rows,
                               Vector& result, idx_t offset) {
  BlockDecoder& decoder = selector_.decoder();
  const Field& stored = decoder.layout().columns()[pieces.front().place];
  if (column.derivation && stored.term() != column.term()) {
    // With today's types, so that what follows from it has the column's.
    const Field outer = scan_.snapshot->schema().Resolve(stored.term()).value();
    Vector values(TypeOf(outer));
    Vector derived(result.GetType(), nullptr);
    Assemble(decoder, pieces.front().place, rows, values, 0);
    SetSize(values, rows.size());
    Derive(column.term(), outer, values, rows.size(), derived);
    return db::VectorOperations::Copy(derived, result, rows.size(), 0, offset);
  }
  if (!pieces.front().path.empty()) BlankOtherFields(column, pieces, 0, result, offset, rows.size());
  for (const Piece& piece : pieces) {
    const Field* field = &column;
    Vector* vector = &result;
    for (const int id : piece.path) {
      const Field* inner = FindField(field->children, id);
      vector = &StructField(*vector, inner - field->children.data());
      field = inner;
    }
    Assemble(decoder, piece.place, rows, *vector, offset);
  }
}

void IndexCursor::AppendPartitionValues(const Field& column, const std::vector<uint32_t>& rows, Vector& result,
                                        idx_t offset) {
  for (const uint32_t row : rows) SetScalar(*selector_.FileAt(row).Constant(column), result, offset++);
}

}  // namespace lakedex::duck
