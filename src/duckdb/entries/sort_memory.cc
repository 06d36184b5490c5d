#include "duckdb/entries/sort_memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace lakedex::duck {
namespace {

// Adds the size of each of the vector's values.
void AddSizes(Vector& vector, std::vector<uint64_t>& sizes) {
  const db::PhysicalType type = vector.GetType().InternalType();
  if (type == db::PhysicalType::STRUCT) {
    vector.Flatten(sizes.size());
    for (idx_t i = 0; i < db::StructType::GetChildCount(vector.GetType()); ++i) AddSizes(StructField(vector, i), sizes);
    return;
  }
  const uint64_t fixed = db::GetTypeIdSize(type);
  for (uint64_t& size : sizes) size += fixed;
  if (type != db::PhysicalType::VARCHAR && type != db::PhysicalType::LIST) return;
  std::vector<uint64_t> items;
  if (type == db::PhysicalType::LIST) {
    vector.Flatten(sizes.size());
    items.resize(db::ListVector::GetListSize(vector));
    AddSizes(db::ListVector::GetEntry(vector), items);
  }
  db::UnifiedVectorFormat format;
  vector.ToUnifiedFormat(sizes.size(), format);
  for (idx_t row = 0; row < sizes.size(); ++row) {
    const idx_t at = format.sel->get_index(row);
    if (!format.validity.RowIsValid(at)) continue;
    if (type == db::PhysicalType::VARCHAR) {
      sizes[row] += db::UnifiedVectorFormat::GetData<db::string_t>(format)[at].GetSize();
    } else {
      const db::list_entry_t list = db::UnifiedVectorFormat::GetData<db::list_entry_t>(format)[at];
      sizes[row] += std::reduce(items.data() + list.offset, items.data() + list.offset + list.length);
    }
  }
}

}  // namespace

SortMemory::SortMemory(ClientContext& context)
    : context_(context),
      limit_(db::BufferManager::GetBufferManager(context).GetMaxMemory()),
      for_readers_(db::TemporaryMemoryManager::Get(context).Register(context)) {
  for_readers_->SetZero();
}

void SortMemory::Add(DataChunk& entries) {
  // The sort's record of a key.
  constexpr uint64_t kOverhead = 32;
  std::vector<uint64_t> sizes(entries.size(), kOverhead);
  for (Vector& vector : entries.data) AddSizes(vector, sizes);
  Histogram own;
  for (const uint64_t size : sizes) own[std::bit_width(size)].Add({1, size});
  const std::scoped_lock lock(mutex_);
  for (size_t bits = 0; bits < own.size(); ++bits) sizes_[bits].Add(own[bits]);
  ReserveForReaders();
}

SortMemory::Totals SortMemory::Total() {
  const std::scoped_lock lock(mutex_);
  Totals all;
  for (const Totals& alike : sizes_) all.Add(alike);
  return all;
}

void SortMemory::ReserveForReaders() {
  const auto usage = db::BufferManager::GetBufferManager(context_).GetMemoryUsageInfo();
  const auto buffers = std::ranges::find(usage, db::MemoryTag::ALLOCATOR, &db::MemoryInformation::tag);
  // A reader takes the buffer for its next page before it gives up the last.
  const uint64_t wanted = buffers == usage.end() ? 0 : std::min(2 * buffers->size, limit_ / 4 * 3);
  if (wanted <= for_readers_->GetRemainingSize()) return;
  for_readers_->SetMinimumReservation(wanted);
  for_readers_->SetRemainingSizeAndUpdateReservation(context_, wanted);
}

uint64_t SortMemory::BytesOfWidest(uint64_t entries) const {
  uint64_t bytes = 0;
  for (const Totals& alike : std::views::reverse(sizes_)) {
    const uint64_t taken = std::min(entries, alike.entries);
    if (taken > 0) bytes += alike.bytes / alike.entries * taken;
    entries -= taken;
  }
  return bytes;
}

SortMemory::Merge SortMemory::PlanMerge(size_t threads) {
  const uint64_t room = std::max<uint64_t>(limit_ / 8 * 7, 1);
  const uint64_t run_bytes = std::max<uint64_t>((room - for_readers_->GetRemainingSize()) / threads / 4 * 3, 1);
  for_readers_.reset();
  // Of each of the sort's runs, a slice holds whole chunks.
  const uint64_t runs = threads + (BytesOfWidest(UINT64_MAX) / run_bytes);
  const uint64_t slice = DEFAULT_ROW_GROUP_SIZE + (2 * runs * STANDARD_VECTOR_SIZE);
  while (threads > 1 && BytesOfWidest(threads * slice) > room) --threads;
  return {threads, BytesOfWidest(slice) > room};
}

}  // namespace lakedex::duck
