#pragma once

#include "parquet/hybrid.h"
#include "parquet/unpacker.h"

namespace lakedex::parquet {

struct PageHeader {
  PageType type = PageType::kData;
  uint64_t plain_size = 0;
  uint64_t stored_size = 0;
  // With NULLs and empty lists.
  uint64_t slots = 0;
  Encoding encoding = Encoding::kPlain;
  // Of version 1. The levels' other encoding has been out of use since 2013.
  bool has_hybrid_repetition = true;
  bool has_hybrid_definition = true;
  // Of version 2.
  uint64_t repetition_bytes = 0;
  uint64_t definition_bytes = 0;
  bool is_compressed = true;

  static PageHeader Read(ByteReader& in);
  bool has_slots() const { return (type == PageType::kData || type == PageType::kDataV2) && slots > 0; }
};

// The values of a page, which are unpacked as far as they are needed.
struct ValueBytes {
  Unpacker& page;
  uint64_t start = 0;

  std::string_view Need(uint64_t bytes) const { return page.Need(start + bytes).substr(start); }
  std::string_view All() const { return page.Need(page.size()).substr(start); }
};

// A data page of either version, cut into its levels and its values.
class DataPage {
 public:
  // `share` is as for Unpacker::Expect. The page lasts until `unpacker` starts another.
  DataPage(const PageHeader& header, std::string_view stored, Codec codec, const Primitive& column, Unpacker& unpacker,
           double share);

  HybridReader repetition() const {
    return {repetition_, static_cast<uint32_t>(std::bit_width(column_.max_repetition))};
  }
  HybridReader definition() const {
    return {definition_, static_cast<uint32_t>(std::bit_width(column_.max_definition))};
  }
  const ValueBytes& values() const { return values_; }

 private:
  std::string_view TakeLevels(uint8_t max_level, bool is_hybrid);

  const Primitive& column_;
  std::string_view repetition_;
  std::string_view definition_;
  ValueBytes values_;
};

}  // namespace lakedex::parquet
