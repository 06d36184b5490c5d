#include "duckdb/base/outputs.h"

#include "duckdb/base/values.h"

namespace lakedex::duck {

std::vector<Output> OutputsOf(std::span<const Field> columns) {
  std::vector<Output> outputs;
  outputs.reserve(columns.size());
  for (const Field& column : columns) outputs.push_back({.type = TypeOf(column), .field = &column});
  return outputs;
}

db::vector<LogicalType> TypesOf(const std::vector<Output>& outputs) {
  db::vector<LogicalType> types;
  types.reserve(outputs.size());
  for (const Output& output : outputs) types.push_back(output.type);
  return types;
}

void Survivors::KeepPassing(Vector& vector, const TableFilter& filter, db::TableFilterState& state) {
  if (count_ == 0) return;
  // A filter on a struct's field looks past a selection on the struct.
  if (vector.GetType().IsNested()) vector.Flatten(all_);
  db::UnifiedVectorFormat format;
  vector.ToUnifiedFormat(all_, format);
  db::ColumnSegment::FilterSelection(rows_, vector, format, filter, state, all_, count_);
}

void Survivors::ApplyTo(DataChunk& chunk) const {
  if (count_ == 0) {
    chunk.Reset();
  } else if (count_ < all_) {
    chunk.Slice(rows_, count_);
  }
}

OutputFilters::OutputFilters(ClientContext& context, const std::vector<Output>& outputs)
    : context_(context), outputs_(outputs), states_(outputs.size()) {}

void OutputFilters::Apply(size_t output, DataChunk& chunk, Survivors& survivors) {
  const TableFilter* filter = outputs_[output].filter;
  if (filter == nullptr) return;
  if (!states_[output]) states_[output] = db::TableFilterState::Initialize(context_, *filter);
  survivors.KeepPassing(chunk.data[output], *filter, *states_[output]);
}

}  // namespace lakedex::duck
