#include "kinds/search/token_run.h"

#include <algorithm>

namespace lakedex::search {
namespace {

std::string PathOf(const Run& run) {
  return run.index().PathOf(Run::FileName(run.ref().stem));
}

TokenDirectory ReadDirectory(const Io& io, const Run& run, size_t leaf) {
  return ReadingOwn(PathOf(run), [&] {
    return TokenDirectory::Decode(run.DirectoryBytes(io, leaf), run.header().leaves[leaf].file.size);
  });
}

}  // namespace

std::shared_ptr<const TokenRun> TokenRun::Of(const Io& io, const Run& run) {
  const std::string path = PathOf(run);
  return io.cache.GetOrLoad<TokenRun>(path, [&] {
    return ReadingOwn(path, [&] {
      const std::string bytes = run.ReadTagged(io, kTag).value_or("");
      ByteReader in(bytes);
      TokenRun tokens{Spans::Decode(in, run.header().file_count)};
      for (size_t leaf = 0; leaf < run.header().leaves.size(); ++leaf) tokens.first_tokens.push_back(in.Varint());
      if (!std::ranges::is_sorted(tokens.first_tokens)) Fail(ErrorKind::kCorrupt, "its leaves are out of order");
      return tokens;
    });
  });
}

std::shared_ptr<const TokenDirectory> TokenRun::Directory(const Io& io, const Run& run, size_t leaf) {
  return io.cache.GetOrLoad<TokenDirectory>(run.LeafPath(leaf), [&] { return ReadDirectory(io, run, leaf); });
}

std::optional<size_t> TokenRun::LeafOf(Token token) const {
  const size_t next = std::ranges::upper_bound(first_tokens, token) - first_tokens.begin();
  return next == 0 ? std::nullopt : std::optional(next - 1);
}

std::string TokenRun::Encode() const {
  std::string out = spans.Encode();
  for (const Token first : first_tokens) PutVarint(out, first);
  return out;
}

size_t TokenRun::MemoryBytes() const {
  return (spans.all().size() * (sizeof(Span) + sizeof(uint64_t))) + (first_tokens.size() * sizeof(Token));
}

TokenCursor::TokenCursor(const Io& io, const Run& run, Token begin, Token end)
    : io_(io),
      run_(run),
      tokens_(TokenRun::Of(io, run)),
      begin_(begin),
      end_(end),
      next_leaf_(tokens_->LeafOf(begin).value_or(0)) {}

bool TokenCursor::OpenNextBlock() {
  constexpr uint64_t kBytesAtOnce = uint64_t{2} << 20;
  const std::vector<TokenBlock>& blocks = directory_.blocks;
  while (next_block_ == blocks.size()) {
    if (next_leaf_ == tokens_->first_tokens.size() || tokens_->first_tokens[next_leaf_] >= end_) return false;
    path_ = run_.LeafPath(next_leaf_);
    directory_ = ReadDirectory(io_, run_, next_leaf_++);
    std::erase_if(directory_.blocks, [&](const TokenBlock& block) { return block.first >= end_; });
    next_block_ =
        std::max<size_t>(std::ranges::upper_bound(blocks, begin_, {}, &TokenBlock::first) - blocks.begin(), 1) - 1;
    offset_ = 0;
    bytes_.clear();
  }
  const TokenBlock& block = blocks[next_block_++];
  if (block.section.offset + block.section.size > offset_ + bytes_.size()) {
    io_.host.CheckInterrupt();
    offset_ = block.section.offset;
    const uint64_t left = blocks.back().section.offset + blocks.back().section.size - offset_;
    bytes_ = io_.store.ReadRange(path_, offset_, std::min(left, std::max(block.section.size, kBytesAtOnce)));
  }
  const std::string_view bytes = std::string_view(bytes_).substr(block.section.offset - offset_, block.section.size);
  RequireChecksum(bytes, block.section.crc);
  block_.emplace(bytes, block.first, tokens_->spans.id_count());
  return true;
}

void TokenCursor::VisitBelow(Token end, const std::function<void(Token, const Places&)>& visit) {
  ReadingOwn(PathOf(run_), [&] {
    while ((block_ && !block_->done()) || OpenNextBlock()) {
      BlockReader& block = block_.value();
      if (block.done()) continue;
      const Token token = block.token();
      if (token >= end) return;
      block.Take(places_);
      if (token < begin_) continue;
      tokens_->spans.TurnIntoPlaces(places_);
      visit(token, places_);
    }
  });
}

}  // namespace lakedex::search
