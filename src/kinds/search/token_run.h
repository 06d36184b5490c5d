#pragma once

#include "kinds/search/blocks.h"
#include "kinds/search/spans.h"

namespace lakedex::search {

// A run of a search index. Thread-safe. Reads fail with kIndexDamaged.
struct TokenRun {
  // The tag of the section that Encode gives.
  static constexpr std::string_view kTag = "tokens";

  Spans spans;
  // Of each leaf.
  std::vector<Token> first_tokens;

  static std::shared_ptr<const TokenRun> Of(const Io& io, const Run& run);
  static std::shared_ptr<const TokenDirectory> Directory(const Io& io, const Run& run, size_t leaf);

  // The only leaf that can have the token, if any.
  std::optional<size_t> LeafOf(Token token) const;

  std::string Encode() const;
  size_t MemoryBytes() const;
};

// Goes through all of a run's tokens in a range, reading little at a time.
class TokenCursor {
 public:
  // `io` and `run` must outlive it. It stops before `end`.
  TokenCursor(const Io& io, const Run& run, Token begin, Token end);
  TokenCursor(const TokenCursor&) = delete;
  TokenCursor& operator=(const TokenCursor&) = delete;
  ~TokenCursor() = default;

  // Visits the tokens below `end` that it has not yet visited.
  void VisitBelow(Token end, const std::function<void(Token, const Places&)>& visit);

 private:
  bool OpenNextBlock();

  const Io& io_;
  const Run& run_;
  std::shared_ptr<const TokenRun> tokens_;
  Token begin_;
  Token end_;
  size_t next_leaf_;
  std::string path_;
  TokenDirectory directory_;
  size_t next_block_ = 0;
  // Some blocks of the leaf, from this offset on.
  std::string bytes_;
  uint64_t offset_ = 0;
  std::optional<BlockReader> block_;
  Places places_;
};

}  // namespace lakedex::search
