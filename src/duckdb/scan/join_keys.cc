#include "duckdb/scan/join_keys.h"

#include <bit>

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

struct Collecting : db::FunctionData {
  explicit Collecting(std::shared_ptr<JoinKeys> shared) : keys(std::move(shared)) {}

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Collecting>(keys); }
  bool Equals(const db::FunctionData& other) const override { return keys == other.Cast<Collecting>().keys; }

  std::shared_ptr<JoinKeys> keys;
};

void Collect(DataChunk& arguments, db::ExpressionState& state, Vector& result) {
  AsCall(state.expr).value().data->Cast<Collecting>().keys->Add(arguments.data[0], arguments.size());
  Repeat(Value::BOOLEAN(true), arguments.size(), result);
}

}  // namespace

db::unique_ptr<Expression> JoinKeys::Collector(std::shared_ptr<JoinKeys> keys, db::unique_ptr<Expression> key) {
  db::ScalarFunction function("lakedex_join_key", {ResultType(*key)}, LogicalType::BOOLEAN, Collect);
  function.SetStability(db::FunctionStability::VOLATILE);
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  return CallOf(std::move(function), std::move(key), db::make_uniq<Collecting>(std::move(keys)));
}

void JoinKeys::Add(Vector& keys, idx_t count) {
  if (gave_up_) return;
  Vector hashes(LogicalType::HASH);
  db::VectorOperations::Hash(keys, hashes, count);
  hashes.Flatten(count);
  const ScalarReader reader(keys, count);
  const std::scoped_lock lock(mutex_);
  const auto slot_of = [&](db::hash_t hash, const Scalar& value) -> uint32_t& {
    size_t at = hash & (slots_.size() - 1);
    while (slots_[at] != 0 && (hashes_[slots_[at] - 1] != hash || values_[slots_[at] - 1] != value)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  };
  if (slots_.size() < 2 * (values_.size() + count)) {
    slots_.assign(std::bit_ceil(4 * (values_.size() + count)), 0);
    for (uint32_t i = 0; i < values_.size(); ++i) slot_of(hashes_[i], values_[i]) = i + 1;
  }
  for (idx_t row = 0; row < count; ++row) {
    Scalar value = reader.At(row);
    const db::hash_t hash = FlatVector::GetData<db::hash_t>(hashes)[row];
    uint32_t& slot = slot_of(hash, value);
    if (slot != 0 || (value.is_null() && !matches_null_)) continue;
    values_.push_back(std::move(value));
    hashes_.push_back(hash);
    slot = static_cast<uint32_t>(values_.size());
  }
  rows_ += count;
  if (values_.size() > most_ || rows_ > most_ * kMostRowsPerKey) gave_up_ = true;
}

std::optional<ValueSet> JoinKeys::Values() {
  const std::scoped_lock lock(mutex_);
  return gave_up_ ? std::nullopt : std::optional(ValueSet::OneOf(values_));
}

}  // namespace lakedex::duck
