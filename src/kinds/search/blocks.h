#pragma once

#include "kinds/search/bit_codes.h"
#include "kinds/search/tokens.h"

namespace lakedex::search {

// A leaf is blocks, each with some tokens and their lists of ids. A long list has a block to itself.
struct TokenBlock {
  Token first = 0;
  Section section;
  // The length of its only list, if that is long. Else 0.
  uint64_t ids = 0;
};

struct TokenDirectory {
  std::vector<TokenBlock> blocks;

  // Null if the leaf cannot have it.
  const TokenBlock* Find(Token token) const;

  static TokenDirectory Decode(std::string_view bytes, uint64_t leaf_bytes);
  size_t MemoryBytes() const { return blocks.size() * sizeof(TokenBlock); }
};

// Makes leaves of ascending tokens. A leaf's slice is its first token.
class TokenWriter {
 public:
  // `sink` must outlive it.
  TokenWriter(uint64_t id_count, const ExchangeTasks::LeafSink& sink);

  // The ids ascend, and there is at least one.
  void Add(Token token, std::span<const uint64_t> ids);
  void Finish();

 private:
  void FlushBlock(uint64_t long_ids);
  void FlushLeaf();

  int id_bits_;
  const ExchangeTasks::LeafSink& sink_;
  std::vector<Token> tokens_;
  BitWriter lists_;
  BitWriter gaps_;
  Token first_of_leaf_ = 0;
  Token first_of_block_ = 0;
  std::string leaf_;
  std::string directory_;
};

// Goes through one block. Fails with kCorrupt.
class BlockReader {
 public:
  // `bytes` must outlive it.
  BlockReader(std::string_view bytes, Token first, uint64_t id_count);

  bool done() const { return left_ == 0; }
  Token token() const { return token_; }
  // Gives the ids of token(), and moves on.
  void Take(std::vector<uint64_t>& ids);

 private:
  uint64_t id_count_;
  uint64_t left_ = 0;
  Token token_;
  BitReader gaps_;
  BitCode gap_code_;
  BitReader lists_;
};

}  // namespace lakedex::search
