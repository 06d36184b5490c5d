#pragma once

#include <algorithm>
#include <vector>

#include "common/bytes.h"

namespace lakedex::search {

// Neighbouring rows of one data file.
struct Span {
  static constexpr uint64_t kMostRows = 65'536;

  // To fetch more of so many rows is no faster than to read them all.
  static constexpr uint64_t MostListed(uint64_t rows) { return std::max<uint64_t>(256, rows / 32); }

  uint32_t file = 0;
  uint64_t first = 0;
  uint64_t rows = 0;

  void Encode(std::string& out) const;
  static Span Decode(ByteReader& in);
  auto operator<=>(const Span&) const = default;
};

// A span has a *slot* for each of its rows, from 1 on, and slot 0 for a token that so many of them have that all are
// taken to have it. A *place* is a span's number above a slot. An *id* counts the slots of all spans, and is stored.
constexpr int kSlotBits = 17;
constexpr uint64_t kSlotMask = (uint64_t{1} << kSlotBits) - 1;

// Those of a run.
class Spans {
 public:
  const std::vector<Span>& all() const { return all_; }
  uint64_t FirstId(size_t span) const { return first_ids_[span]; }
  uint64_t id_count() const { return first_ids_.back(); }

  void Add(const Span& span);
  // The ids ascend, and are below id_count().
  void TurnIntoPlaces(std::vector<uint64_t>& ids) const;

  std::string Encode() const;
  static Spans Decode(ByteReader& in, uint64_t file_count);

 private:
  std::vector<Span> all_;
  std::vector<uint64_t> first_ids_ = {0};
};

// Of ascending places. These take slot 0 for all of its span.
using Places = std::vector<uint64_t>;
Places Intersection(const Places& left, const Places& right);

}  // namespace lakedex::search
