#include "kinds/skipping/sketch.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kinds/skipping/bloom.h"

namespace lakedex::skipping {
namespace {

enum RangeFlags : uint8_t { kIsPoint = 1, kFromLowest = 2, kWithoutHigh = 4 };

Range Around(const Scalar& value) {
  if (value.is_real()) return Range::Point(Scalar::Real(value.real() + 0));
  if (!value.is_bytes() || value.bytes().size() <= SketchBuilder::kLongestString) return Range::Point(value);
  return ValueSet::StartingWith(value.bytes().substr(0, SketchBuilder::kLongestString)).ranges().front();
}

}  // namespace

void Sketch::EncodeValues(std::string& out) const {
  PutVarint(out, values.ranges().size());
  for (const Range& range : values.ranges()) {
    const bool from_lowest = range.low == Scalar(Scalar::Lowest{});
    PutVarint(out, (range.is_point() ? kIsPoint : 0) | (from_lowest ? kFromLowest : 0) |
                       (range.high_inclusive ? 0 : kWithoutHigh));
    if (!from_lowest) range.low.Encode(out);
    if (!range.is_point()) range.high.Encode(out);
  }
}

ValueSet Sketch::DecodeValues(ByteReader& in) {
  std::vector<Range> ranges(in.Length());
  for (Range& range : ranges) {
    const uint64_t flags = in.Varint();
    if ((flags & kFromLowest) == 0) range.low = Scalar::Decode(in);
    range.high = (flags & kIsPoint) != 0 ? range.low : Scalar::Decode(in);
    range.high_inclusive = (flags & kWithoutHigh) == 0;
  }
  return ValueSet(std::move(ranges));
}

void SketchBuilder::Add(const Scalar& value) {
  constexpr size_t kFewHashes = size_t{1} << 20;
  if (value.is_null()) {
    has_null_ = true;
    return;
  }
  if (value.is_integer()) least_integer_ = std::min(least_integer_, value.integer());
  if ((kinds_ & kBloom) != 0) {
    const uint64_t hash = bloom::HashOf(value);
    if (hashes_.empty() || hashes_.back() != hash) hashes_.push_back(hash);
    if (hashes_.size() > std::max(kFewHashes, 2 * distinct_hashes_)) DropRepeatedHashes();
  }
  if (kinds_ == kBloom) return;
  // Apart, or one NaN would make the greatest value useless.
  if (value.is_real() && std::isnan(value.real())) {
    has_nan_ = true;
    return;
  }
  if (value < least_) least_ = value;
  if (greatest_.is_null() || value > greatest_) greatest_ = value;
  if ((kinds_ & kValueList) != 0 && listed_.size() <= kLongestList) listed_.insert(value);
}

void SketchBuilder::DropRepeatedHashes() {
  std::ranges::sort(hashes_);
  hashes_.erase(std::ranges::unique(hashes_).begin(), hashes_.end());
  distinct_hashes_ = hashes_.size();
}

Sketch SketchBuilder::Finish() && {
  std::vector<Range> ranges;
  if (!listed_.empty() && listed_.size() <= kLongestList) {
    std::ranges::transform(listed_, std::back_inserter(ranges), Around);
  } else if (!least_.is_null()) {
    ranges.emplace_back(Around(greatest_)).low = Around(least_).low;
  } else if (kinds_ == kBloom && !hashes_.empty()) {
    ranges = ValueSet::NotNull().ranges();
  }
  if (has_nan_) ranges.push_back(Range::Point(Scalar::Real(std::numeric_limits<double>::quiet_NaN())));
  if (has_null_) ranges.push_back(Range::Point(Scalar()));
  DropRepeatedHashes();
  return {ValueSet(std::move(ranges)), bloom::Build(hashes_, rate_), least_integer_};
}

}  // namespace lakedex::skipping
