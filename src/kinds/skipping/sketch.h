#pragma once

#include <set>

#include "common/bytes.h"
#include "common/value_set.h"

namespace lakedex::skipping {

// The bits of a set of sketches.
enum SketchKind : uint8_t { kMinMax = 1, kBloom = 2, kValueList = 4 };

// What one data file may hold in one column. It has no false negatives.
struct Sketch {
  ValueSet values;
  // Of the values that are not NULL. Empty if there is no filter.
  std::string bloom;
  // The least of the values that are integers, or 0 if that is less. It is not stored.
  Int128 least_integer = 0;

  void EncodeValues(std::string& out) const;
  static ValueSet DecodeValues(ByteReader& in);
};

// One for each key.
using FileSketches = std::vector<Sketch>;

// The result depends only on the distinct values that were added.
class SketchBuilder {
 public:
  // A value list that would be longer becomes the least and the greatest value.
  static constexpr size_t kLongestList = 1000;
  // A longer string stands as the range of those that start like it.
  static constexpr size_t kLongestString = 64;

  SketchBuilder(uint8_t kinds, double false_positive_rate) : kinds_(kinds), rate_(false_positive_rate) {}

  void Add(const Scalar& value);
  Sketch Finish() &&;

 private:
  void DropRepeatedHashes();

  uint8_t kinds_;
  double rate_;
  bool has_null_ = false;
  bool has_nan_ = false;
  // NULL until there is a value other than NaN.
  Scalar least_;
  Scalar greatest_;
  Int128 least_integer_ = 0;
  std::set<Scalar> listed_;
  std::vector<uint64_t> hashes_;
  size_t distinct_hashes_ = 0;
};

}  // namespace lakedex::skipping
