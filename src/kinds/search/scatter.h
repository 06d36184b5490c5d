#pragma once

#include "kinds/search/spans.h"
#include "kinds/search/tokens.h"

namespace lakedex::search {

// A *posting* is a token above a slot. A piece is a Span, and a string with the gaps between its ascending postings. A
// partition has the tokens of an equal share of their range; there are a power of two.

// What the driver learns of each span.
struct SpanNote {
  Span span;
  // Without those that a purge omits.
  uint64_t kept_rows = 0;
  // The sum of DigestOf its postings.
  uint64_t digest = 0;

  // In the order of their spans.
  static std::vector<SpanNote> DecodeAll(std::string_view notes);
};

uint64_t DigestOf(Token token, const Span& span, uint64_t slot);

// Where a span ends depends only on its file's values, so that each engine gets the same postings.
std::unique_ptr<ValueSink> MakeScatterer(std::vector<Tokenizer> tokenizers, size_t partitions,
                                         ExchangeTasks::PieceSink sink);

}  // namespace lakedex::search
