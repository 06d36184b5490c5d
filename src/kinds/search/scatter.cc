#include "kinds/search/scatter.h"

#include "kinds/search/radix_sort.h"

namespace lakedex::search {
namespace {

class Scatterer final : public ValueSink {
 public:
  Scatterer(std::vector<Tokenizer> tokenizers, size_t partitions, ExchangeTasks::PieceSink sink)
      : tokenizers_(std::move(tokenizers)), partitions_(partitions), sink_(std::move(sink)) {}

  void StartRow(uint32_t file, uint64_t position) override {
    if (file != note_.span.file || position - note_.span.first >= Span::kMostRows || added_ >= kPostingsPerSpan)
      Finish();
    if (note_.kept_rows++ == 0) note_.span = {file, position};
    note_.span.rows = position - note_.span.first + 1;
  }

  void AddBytes(size_t key, std::string_view bytes) override {
    tokenizers_[key].OfBytes(bytes, postings_);
    AddSlots();
  }
  void AddInteger(size_t key, Int128 integer) override {
    tokenizers_[key].OfInteger(integer, postings_);
    AddSlots();
  }
  void AddReal(size_t key, double real) override {
    tokenizers_[key].OfReal(real, postings_);
    AddSlots();
  }
  void AddLoose(size_t key, Loose type, std::string_view text) override {
    tokenizers_[key].OfLoose(type, text, postings_);
    AddSlots();
  }

  void Finish() override {
    if (note_.kept_rows == 0) return;
    SortPostings();
    DropCommon();
    for (const uint64_t posting : postings_)
      note_.digest += DigestOf(posting >> kSlotBits, note_.span, posting & kSlotMask);
    if (partitions_ > 0) SendPieces();
    std::string note;
    note_.span.Encode(note);
    PutVarint(note, note_.kept_rows);
    PutFixed(note, note_.digest);
    sink_(partitions_, note);
    note_ = {};
    postings_.clear();
    added_ = with_slots_ = sorted_ = 0;
  }

 private:
  static constexpr size_t kPostingsPerSpan = 1'000'000;

  // Makes postings of the tokens that were just appended.
  void AddSlots() {
    added_ += postings_.size() - with_slots_;
    for (uint64_t& token : std::span(postings_).subspan(with_slots_)) token = (token << kSlotBits) | note_.span.rows;
    // One very large row repeats most of its tokens.
    if (postings_.size() > 2 * (kPostingsPerSpan + sorted_)) SortPostings();
    with_slots_ = postings_.size();
  }

  void SortPostings() {
    RadixSort(postings_, spare_, kTokenBits, [](uint64_t posting) { return posting >> kSlotBits; });
    postings_.erase(std::ranges::unique(postings_).begin(), postings_.end());
    sorted_ = postings_.size();
  }

  void DropCommon() {
    const auto most = static_cast<ptrdiff_t>(Span::MostListed(note_.kept_rows));
    auto kept = postings_.begin();
    for (auto next = postings_.begin(); next != postings_.end();) {
      const uint64_t last = *next | kSlotMask;
      const bool is_common = postings_.end() - next > most && next[most] <= last;
      if (is_common) {
        *kept++ = last - kSlotMask;
        next = std::upper_bound(next, postings_.end(), last);
      } else {
        *kept++ = *next++;
      }
    }
    postings_.erase(kept, postings_.end());
  }

  void SendPieces() {
    const int shift = kSlotBits + kTokenBits - std::countr_zero(partitions_);
    std::string gaps;
    std::string piece;
    for (auto next = postings_.begin(); next != postings_.end(); gaps.clear(), piece.clear()) {
      const size_t partition = *next >> shift;
      for (uint64_t previous = 0; next != postings_.end() && (*next >> shift) == partition; previous = *next++)
        PutVarint(gaps, *next - previous);
      note_.span.Encode(piece);
      PutString(piece, gaps);
      sink_(partition, piece);
    }
  }

  std::vector<Tokenizer> tokenizers_;
  size_t partitions_;
  ExchangeTasks::PieceSink sink_;
  // Of the open span. Its `rows` is the slot of the current row.
  SpanNote note_;
  std::vector<uint64_t> postings_;
  std::vector<uint64_t> spare_;
  // Repeated ones count.
  size_t added_ = 0;
  size_t with_slots_ = 0;
  size_t sorted_ = 0;
};

}  // namespace

std::vector<SpanNote> SpanNote::DecodeAll(std::string_view notes) {
  std::vector<SpanNote> all;
  for (ByteReader in(notes); !in.done();) all.push_back({Span::Decode(in), in.Varint(), in.Fixed<uint64_t>()});
  std::ranges::sort(all, {}, &SpanNote::span);
  return all;
}

uint64_t DigestOf(Token token, const Span& span, uint64_t slot) {
  const uint64_t mixed = (token ^ (((span.first << kSlotBits) | slot) * 0x9E3779B97F4A7C15U)) * 0xD6E8FEB86659FD93U;
  return (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93U;
}

std::unique_ptr<ValueSink> MakeScatterer(std::vector<Tokenizer> tokenizers, size_t partitions,
                                         ExchangeTasks::PieceSink sink) {
  return std::make_unique<Scatterer>(std::move(tokenizers), partitions, std::move(sink));
}

}  // namespace lakedex::search
