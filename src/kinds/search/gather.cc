#include "kinds/search/gather.h"

#include <deque>

#include "kinds/search/radix_sort.h"

namespace lakedex::search {
namespace {

struct Posting {
  Token token;
  uint64_t id;
};

// Goes through a piece.
struct PieceCursor {
  uint64_t first_id;
  ByteReader gaps;
  // UINT64_MAX at the end.
  uint64_t next = gaps.Varint();

  void TakeBelow(Token end, std::vector<Posting>& postings) {
    for (; (next >> kSlotBits) < end; next = gaps.done() ? UINT64_MAX : next + gaps.Varint())
      postings.push_back({next >> kSlotBits, first_id + (next & kSlotMask)});
  }
};

std::vector<PieceCursor> CursorsOf(const GatherPlan& plan, std::string_view pieces) {
  const auto fresh = std::span(plan.spans.all()).subspan(plan.first_fresh);
  std::vector<PieceCursor> cursors;
  for (ByteReader in(pieces); !in.done();) {
    const size_t span = plan.first_fresh + (std::ranges::lower_bound(fresh, Span::Decode(in)) - fresh.begin());
    cursors.push_back({plan.spans.FirstId(span), ByteReader(in.String())});
  }
  std::ranges::sort(cursors, {}, &PieceCursor::first_id);
  return cursors;
}

void WriteSorted(const std::vector<Posting>& postings, TokenWriter& writer) {
  std::vector<uint64_t> ids;
  for (auto next = postings.begin(); next != postings.end(); ids.clear()) {
    const Token token = next->token;
    for (; next != postings.end() && next->token == token; ++next) ids.push_back(next->id);
    writer.Add(token, ids);
  }
}

}  // namespace

std::string GatherPlan::Encode() const {
  std::string out = spans.Encode();
  for (const size_t number : {partitions, first_fresh, runs.size()}) PutVarint(out, number);
  for (const auto& [index, ref, first_ids] : runs) {
    for (const std::string& text : {index.name(), index.folder(), ref.stem}) PutString(out, text);
    ref.header.Encode(out);
    PutVarint(out, ref.bytes);
    PutVarint(out, first_ids.size());
    for (const uint64_t id : first_ids) PutVarint(out, id);
  }
  return out;
}

GatherPlan GatherPlan::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  GatherPlan plan{.spans = Spans::Decode(in, UINT32_MAX)};
  plan.partitions = in.Varint();
  plan.first_fresh = in.Varint();
  for (size_t count = in.Length(); count > 0; --count) {
    OldRun old{
        {std::string(in.String()), std::string(in.String())},
        {.stem = std::string(in.String()), .header = Section::Decode(in), .bytes = in.Varint(), .is_checked = true},
        std::vector<uint64_t>(in.Length())};
    for (uint64_t& id : old.first_ids) id = in.Varint();
    plan.runs.push_back(std::move(old));
  }
  return plan;
}

// It takes a narrow range of tokens at a time from all sources, in the order of their ids, so that a stable sort by
// token within a core's cache finishes the work.
void GatherPlan::Gather(const Io& io, size_t partition, std::string_view pieces,
                        const ExchangeTasks::LeafSink& sink) const {
  constexpr uint64_t kBytesPerStep = 128 << 10;
  const int partition_bits = kTokenBits - std::countr_zero(partitions);
  const Token begin = Token{partition} << partition_bits;
  const Token end = Token{partition + 1} << partition_bits;
  std::vector<PieceCursor> cursors = CursorsOf(*this, pieces);
  uint64_t bytes = pieces.size();
  // Not from the cache, which would then hold a run without the rest of its reference.
  std::deque<Run> opened;
  std::deque<TokenCursor> old_cursors;
  for (const OldRun& old : runs) {
    old_cursors.emplace_back(io, opened.emplace_back(io, old.index, old.ref), begin, end);
    bytes += 2 * old.ref.bytes / partitions;
  }
  const uint64_t steps = bytes / std::max<uint64_t>(kBytesPerStep, 32 * cursors.size());
  const int step_bits = std::max(1, partition_bits - static_cast<int>(std::bit_width(steps)));

  TokenWriter writer(spans.id_count(), sink);
  std::vector<Posting> postings;
  std::vector<Posting> spare;
  for (Token stop = begin + (Token{1} << step_bits); stop <= end; stop += Token{1} << step_bits, postings.clear()) {
    for (size_t run = 0; run < runs.size(); ++run) {
      old_cursors[run].VisitBelow(stop, [&](Token token, const Places& places) {
        for (const uint64_t place : places) {
          const uint64_t first_id = runs[run].first_ids[place >> kSlotBits];
          if (first_id != kDropped) postings.push_back({token, first_id + (place & kSlotMask)});
        }
      });
    }
    for (PieceCursor& cursor : cursors) cursor.TakeBelow(stop, postings);
    RadixSort(postings, spare, step_bits, [](const Posting& posting) { return posting.token; });
    WriteSorted(postings, writer);
  }
  writer.Finish();
}

}  // namespace lakedex::search
