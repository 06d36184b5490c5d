#include "common/bitmap.h"

#include <roaring.h>

#include <algorithm>
#include <bit>

#include "common/error.h"

namespace lakedex {

using roaring::api::roaring64_bitmap_t;
namespace api = roaring::api;

struct Bitmap::Roaring {
  explicit Roaring(roaring64_bitmap_t* owned) : bits(owned, api::roaring64_bitmap_free) {}
  roaring64_bitmap_t* get() const { return bits.get(); }

  std::unique_ptr<roaring64_bitmap_t, void (*)(roaring64_bitmap_t*)> bits;
};

Bitmap::Bitmap() : roaring_(std::make_unique<Roaring>(api::roaring64_bitmap_create())) {}
Bitmap::Bitmap(const Bitmap& other)
    : roaring_(std::make_unique<Roaring>(api::roaring64_bitmap_copy(other.roaring_->get()))) {}
Bitmap::Bitmap(Bitmap&& other) noexcept = default;
Bitmap::~Bitmap() = default;

Bitmap& Bitmap::operator=(Bitmap other) noexcept {
  roaring_ = std::move(other.roaring_);
  return *this;
}

Bitmap Bitmap::Deserialize(std::string_view bytes) {
  Bitmap bitmap;
  bitmap.roaring_->bits.reset(api::roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  const char* reason = nullptr;
  if (bitmap.roaring_->get() == nullptr || !api::roaring64_bitmap_internal_validate(bitmap.roaring_->get(), &reason)) {
    Fail(ErrorKind::kCorrupt, "a Roaring bitmap is not valid");
  }
  return bitmap;
}

std::string Bitmap::Serialize() const {
  const Bitmap compact(*this);
  api::roaring64_bitmap_run_optimize(compact.roaring_->get());
  std::string bytes(compact.MemoryBytes(), '\0');
  api::roaring64_bitmap_portable_serialize(compact.roaring_->get(), bytes.data());
  return bytes;
}

Bitmap Bitmap::Of(std::vector<uint64_t> positions) {
  // Roaring adds positions quickly only in order, and a plain set of bits puts many in order sooner than a sort.
  constexpr uint64_t kWordsPerPosition = 16;
  const uint64_t words = positions.empty() ? 0 : (std::ranges::max(positions) / 64) + 1;
  if (words > positions.size() * kWordsPerPosition) {
    std::ranges::sort(positions);
  } else {
    std::vector<uint64_t> bits(words);
    for (const uint64_t position : positions) bits[position / 64] |= uint64_t{1} << (position % 64);
    positions.clear();
    for (uint64_t word = 0; word < words; ++word) {
      for (uint64_t left = bits[word]; left != 0; left &= left - 1)
        positions.push_back((word * 64) + std::countr_zero(left));
    }
  }
  Bitmap bitmap;
  api::roaring64_bitmap_add_many(bitmap.roaring_->get(), positions.size(), positions.data());
  return bitmap;
}

std::vector<uint64_t> Bitmap::ToVector() const {
  std::vector<uint64_t> positions(size());
  api::roaring64_bitmap_to_uint64_array(roaring_->get(), positions.data());
  return positions;
}

void Bitmap::Add(uint64_t position) {
  api::roaring64_bitmap_add(roaring_->get(), position);
}

void Bitmap::AddAll(const Bitmap& other) {
  api::roaring64_bitmap_or_inplace(roaring_->get(), other.roaring_->get());
}

void Bitmap::AddRange(uint64_t begin, uint64_t end) {
  api::roaring64_bitmap_add_range(roaring_->get(), begin, end);
}

void Bitmap::RemoveAll(const Bitmap& other) {
  api::roaring64_bitmap_andnot_inplace(roaring_->get(), other.roaring_->get());
}

void Bitmap::KeepOnly(const Bitmap& other) {
  api::roaring64_bitmap_and_inplace(roaring_->get(), other.roaring_->get());
}

bool Bitmap::Contains(uint64_t position) const {
  return api::roaring64_bitmap_contains(roaring_->get(), position);
}

bool Bitmap::ContainsAll(const Bitmap& other) const {
  return api::roaring64_bitmap_is_subset(other.roaring_->get(), roaring_->get());
}

uint64_t Bitmap::CountIn(uint64_t begin, uint64_t end) const {
  return api::roaring64_bitmap_range_cardinality(roaring_->get(), begin, end);
}

void Bitmap::ForEachIn(uint64_t begin, uint64_t end, const std::function<void(uint64_t)>& visit) const {
  const std::unique_ptr<api::roaring64_iterator_t, void (*)(api::roaring64_iterator_t*)> at(
      api::roaring64_iterator_create(roaring_->get()), api::roaring64_iterator_free);
  bool found = api::roaring64_iterator_move_equalorlarger(at.get(), begin);
  for (; found && api::roaring64_iterator_value(at.get()) < end; found = api::roaring64_iterator_advance(at.get())) {
    visit(api::roaring64_iterator_value(at.get()));
  }
}

uint64_t Bitmap::size() const {
  return api::roaring64_bitmap_get_cardinality(roaring_->get());
}

bool Bitmap::empty() const {
  return api::roaring64_bitmap_is_empty(roaring_->get());
}

size_t Bitmap::MemoryBytes() const {
  return api::roaring64_bitmap_portable_size_in_bytes(roaring_->get());
}

}  // namespace lakedex
