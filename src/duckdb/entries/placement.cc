#include "duckdb/entries/placement.h"

#include <random>

#include "common/parallel.h"
#include "duckdb/base/values.h"

namespace lakedex::duck {

Placement::Placement(ClientContext& context, const Io& io, const EntrySource& source) : layout_(source.layout) {
  if (layout_.order().is_spatial()) Sample(context, io, source);
}

void Placement::Sample(ClientContext& context, const Io& io, const EntrySource& source) {
  constexpr uint64_t kSampleSize = 1 << 16;
  const std::span<const Field> keys = layout_.table_keys();
  EntrySource only_keys = source;
  only_keys.layout = Layout({keys.begin(), keys.end()}, keys.size());
  uint64_t rows = 0;
  for (const RunFile& one : source.files) rows += one.file.rows;
  const uint64_t stride = 1 + (rows / kSampleSize);

  EntryReader reader(context, io, only_keys);
  std::vector<std::vector<Scalar>> samples(keys.size());
  std::mutex mutex;
  ParallelFor(io.host.threads(), std::min(io.host.threads(), reader.task_count()), [&](size_t thread) {
    // Even steps could fall in with a period of the data.
    std::minstd_rand random(thread + 1);
    uint64_t next = random() % stride;
    reader.Drain([&](DataChunk& entries) {
      for (const std::scoped_lock lock(mutex); next < entries.size(); next += 1 + (random() % ((2 * stride) - 1))) {
        for (size_t key = 0; key < keys.size(); ++key) samples[key].push_back(ScalarOf(entries.GetValue(key, next)));
      }
      next -= entries.size();
    });
  });

  const size_t ranks = size_t{1} << layout_.order().RankBits(keys.size());
  for (size_t key = 0; key < keys.size(); ++key) {
    std::vector<Scalar>& sample = samples[key];
    std::sort(sample.begin(), sample.end());
    Vector& quantiles = quantiles_.emplace_back(TypeOf(keys[key]), ranks);
    uint32_t& count = values_.emplace_back();
    for (; count + 1 < ranks && !sample.empty(); ++count) {
      const Scalar& quantile = sample[(count + 1) * sample.size() / ranks];
      if (quantile.is_null()) break;
      SetScalar(quantile, quantiles, count);
    }
  }
}

void Placement::Rank(size_t key, Vector& values, idx_t count, std::vector<uint32_t>& ranks) const {
  const uint32_t of_null = (1U << layout_.order().RankBits(values_.size())) - 1;
  db::UnifiedVectorFormat format;
  values.ToUnifiedFormat(count, format);
  WithStorageType(values.GetType(), [&]<typename T>(T) {
    const T* quantiles = FlatVector::GetData<T>(quantiles_[key]);
    for (idx_t row = 0; row < count; ++row) {
      const idx_t at = format.sel->get_index(row);
      uint32_t& rank = ranks[(row * values_.size()) + key];
      rank = format.validity.RowIsValid(at) ? 0 : of_null;
      if (rank != 0) continue;
      const T& value = db::UnifiedVectorFormat::GetData<T>(format)[at];
      for (uint32_t step = (of_null + 1) / 2; step > 0; step /= 2) {
        const bool is_above = rank + step <= values_[key] && db::LessThan::Operation(quantiles[rank + step - 1], value);
        rank += is_above ? step : 0;
      }
    }
  });
}

void Placement::Compute(DataChunk& entries, Vector& places) const {
  const size_t keys = layout_.table_keys().size();
  SetSize(places, entries.size());
  if (layout_.order().is_spatial()) {
    std::vector<uint32_t> ranks(entries.size() * keys);
    for (size_t key = 0; key < keys; ++key) Rank(key, entries.data[key], entries.size(), ranks);
    for (idx_t row = 0; row < entries.size(); ++row) {
      MutableData<uint64_t>(places)[row] = layout_.order().PlaceOf(std::span(ranks).subspan(row * keys, keys));
    }
    return;
  }
  std::deque<ScalarReader> readers;
  for (size_t key = 0; key < keys; ++key) readers.emplace_back(entries.data[key], entries.size());
  std::vector<Scalar> values(keys);
  for (idx_t row = 0; row < entries.size(); ++row) {
    for (size_t key = 0; key < keys; ++key) values[key] = readers[key].At(row);
    MutableData<int32_t>(places)[row] = layout_.order().BucketOf(values, layout_);
  }
}

}  // namespace lakedex::duck
