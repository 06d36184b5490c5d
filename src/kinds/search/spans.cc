#include "kinds/search/spans.h"

#include <algorithm>

namespace lakedex::search {

void Span::Encode(std::string& out) const {
  for (const uint64_t number : {uint64_t{file}, first, rows}) PutVarint(out, number);
}

Span Span::Decode(ByteReader& in) {
  const Span span{static_cast<uint32_t>(in.Varint()), in.Varint(), in.Varint()};
  if (span.rows > kMostRows || span.first > INT64_MAX) Fail(ErrorKind::kCorrupt, "a span of rows is too long");
  return span;
}

void Spans::Add(const Span& span) {
  all_.push_back(span);
  first_ids_.push_back(id_count() + span.rows + 1);
}

void Spans::TurnIntoPlaces(std::vector<uint64_t>& ids) const {
  auto next = first_ids_.begin();
  for (uint64_t& id : ids) {
    if (id >= *next) ++next;
    if (id >= *next) next = std::upper_bound(next, first_ids_.end(), id);
    id = (static_cast<uint64_t>(next - first_ids_.begin() - 1) << kSlotBits) | (id - next[-1]);
  }
}

std::string Spans::Encode() const {
  std::string out;
  PutVarint(out, all_.size());
  for (const Span& span : all_) span.Encode(out);
  return out;
}

Spans Spans::Decode(ByteReader& in, uint64_t file_count) {
  Spans spans;
  for (size_t count = in.Length(); count > 0; --count) {
    spans.Add(Span::Decode(in));
    if (spans.all_.back().file >= file_count) Fail(ErrorKind::kCorrupt, "it has rows of a file that it does not list");
  }
  return spans;
}

Places Intersection(const Places& left, const Places& right) {
  Places both;
  auto one = left.begin();
  auto other = right.begin();
  while (one != left.end() && other != right.end()) {
    const bool is_first = *one < *other;
    const uint64_t lower = std::min(*one, *other);
    const uint64_t higher = std::max(*one, *other);
    if (lower == higher) {
      both.push_back(lower);
      ++one;
      ++other;
    } else if (lower == (higher & ~kSlotMask)) {
      both.push_back(higher);
      ++(is_first ? other : one);
    } else {
      one += is_first ? 1 : 0;
      other += is_first ? 0 : 1;
    }
  }
  return both;
}

}  // namespace lakedex::search
