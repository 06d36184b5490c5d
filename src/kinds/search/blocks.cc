#include "kinds/search/blocks.h"

#include <algorithm>
#include <utility>

namespace lakedex::search {
namespace {

constexpr BitCode kCountCode{0, true};
constexpr int kCodeBits = 7;

BitCode TakeCode(BitReader& in) {
  const uint64_t bits = in.Take(kCodeBits);
  if (bits / 2 > BitCode::kMostBits) Fail(ErrorKind::kCorrupt, "a number is too long");
  return {static_cast<int>(bits / 2), bits % 2 != 0};
}

// For the gaps between at least two ascending numbers, each less one.
BitCode BestCode(std::span<const uint64_t> numbers) {
  constexpr size_t kFewGaps = 16;
  const size_t gaps = numbers.size() - 1;
  const uint64_t mean = (numbers.back() - numbers.front()) / gaps;
  const BitCode rice{static_cast<int>(std::bit_width(mean | 1)) - 1};
  if (gaps < kFewGaps) return rice;
  uint64_t widths = 0;
  for (size_t i = 0; i < gaps; ++i) widths += std::bit_width(numbers[i + 1] - numbers[i] - 1);
  const BitCode exponential{std::max(static_cast<int>(widths / gaps) - 1, 0), true};
  uint64_t rice_bits = 0;
  uint64_t exponential_bits = 0;
  for (size_t i = 0; i < gaps; ++i) {
    rice_bits += rice.BitsOf(numbers[i + 1] - numbers[i] - 1);
    exponential_bits += exponential.BitsOf(numbers[i + 1] - numbers[i] - 1);
  }
  return exponential_bits < rice_bits ? exponential : rice;
}

void PutGaps(std::span<const uint64_t> numbers, BitWriter& out) {
  if (numbers.size() < 2) return;
  const BitCode code = BestCode(numbers);
  out.Put((code.low_bits * 2) + (code.is_exponential ? 1 : 0), kCodeBits);
  for (size_t i = 1; i < numbers.size(); ++i) out.Put(numbers[i] - numbers[i - 1] - 1, code);
}

}  // namespace

const TokenBlock* TokenDirectory::Find(Token token) const {
  const auto next = std::ranges::upper_bound(blocks, token, {}, &TokenBlock::first);
  if (next == blocks.begin()) return nullptr;
  const TokenBlock& block = *std::prev(next);
  return block.ids > 0 && block.first != token ? nullptr : &block;
}

TokenDirectory TokenDirectory::Decode(std::string_view bytes, uint64_t leaf_bytes) {
  TokenDirectory directory;
  TokenBlock block;
  for (ByteReader in(bytes); !in.done(); directory.blocks.push_back(block)) {
    const uint64_t gap = in.Varint();
    block = {
        block.first + gap, {block.section.offset + block.section.size, in.Varint(), in.Fixed<uint32_t>()}, in.Varint()};
    if (((gap | block.first) >> kTokenBits) != 0 || block.section.size > leaf_bytes - block.section.offset)
      Fail(ErrorKind::kCorrupt, "a block lies outside its leaf");
  }
  return directory;
}

TokenWriter::TokenWriter(uint64_t id_count, const ExchangeTasks::LeafSink& sink)
    : id_bits_(static_cast<int>(std::bit_width(id_count))), sink_(sink) {}

void TokenWriter::Add(Token token, std::span<const uint64_t> ids) {
  // A lookup decodes half a block, and a block takes ten bytes of the directory.
  constexpr size_t kBlockBytes = 2048;
  constexpr size_t kLongList = 512;
  const bool is_long = ids.size() >= kLongList;
  if (is_long) FlushBlock(0);
  tokens_.push_back(token);
  lists_.Put(ids.size() - 1, kCountCode);
  lists_.Put(ids.front(), id_bits_);
  PutGaps(ids, lists_);
  if (is_long || lists_.bytes().size() + (2 * tokens_.size()) >= kBlockBytes) FlushBlock(is_long ? ids.size() : 0);
}

void TokenWriter::FlushBlock(uint64_t long_ids) {
  constexpr size_t kLeafBytes = size_t{16} << 20;
  if (tokens_.empty()) return;
  const size_t start = leaf_.size();
  if (start == 0) first_of_leaf_ = tokens_.front();
  PutGaps(tokens_, gaps_);
  PutVarint(leaf_, tokens_.size());
  PutString(leaf_, gaps_.bytes());
  leaf_ += lists_.bytes();
  PutVarint(directory_, tokens_.front() - std::exchange(first_of_block_, tokens_.front()));
  PutVarint(directory_, leaf_.size() - start);
  PutFixed(directory_, Crc32(std::string_view(leaf_).substr(start)));
  PutVarint(directory_, long_ids);
  tokens_.clear();
  lists_.Clear();
  gaps_.Clear();
  if (leaf_.size() >= kLeafBytes) FlushLeaf();
}

void TokenWriter::FlushLeaf() {
  if (!leaf_.empty()) sink_(first_of_leaf_, leaf_, std::exchange(directory_, {}));
  leaf_.clear();
  first_of_block_ = 0;
}

void TokenWriter::Finish() {
  FlushBlock(0);
  FlushLeaf();
}

BlockReader::BlockReader(std::string_view bytes, Token first, uint64_t id_count)
    : id_count_(id_count), token_(first), gaps_({}), lists_({}) {
  ByteReader in(bytes);
  left_ = in.Varint();
  gaps_ = BitReader(in.String());
  lists_ = BitReader(in.rest());
  if (left_ > 1) gap_code_ = TakeCode(gaps_);
}

void BlockReader::Take(std::vector<uint64_t>& ids) {
  const uint64_t gaps = lists_.Take(kCountCode);
  if (gaps > lists_.bits_left()) Fail(ErrorKind::kCorrupt, "it ends too early");
  ids.resize(gaps + 1);
  uint64_t id = lists_.Take(static_cast<int>(std::bit_width(id_count_)));
  const BitCode code = gaps > 0 ? TakeCode(lists_) : BitCode();
  for (uint64_t i = 0; id < id_count_; id += lists_.Take(code) + 1) {
    ids[i] = id;
    if (++i <= gaps) continue;
    if (--left_ > 0) token_ += gaps_.Take(gap_code_) + 1;
    return;
  }
  Fail(ErrorKind::kCorrupt, "it points to a row that it does not have");
}

}  // namespace lakedex::search
