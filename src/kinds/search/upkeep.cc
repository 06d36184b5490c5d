#include <mutex>
#include <utility>

#include "common/parallel.h"
#include "kinds/search/gather.h"
#include "kinds/search/lookup.h"
#include "kinds/search/scatter.h"
#include "kinds/search/search.h"

namespace lakedex::search {
namespace {

// Keeps the spans of the files whose tokens can be copied. A token cannot forget a row of a whole span, so a file that
// now omits other rows is read again: its number is appended to `unread`.
void PlanCopies(const Io& io, const EntrySource& source, GatherPlan& plan, std::vector<uint32_t>& unread) {
  std::vector<bool> is_copied(source.files.size());
  for (const auto& [run, numbers] : source.runs) {
    for (uint32_t old = 0; old < numbers.size(); ++old) {
      if (numbers[old] == EntrySource::kDropped) continue;
      is_copied[numbers[old]] = OmitAlike(run->OmissionOf(old).get(), source.files[numbers[old]].omission.get());
    }
    GatherPlan::OldRun& old = plan.runs.emplace_back(GatherPlan::OldRun{run->index(), run->ref()});
    const auto tokens = TokenRun::Of(io, *run);
    for (const Span& span : tokens->spans.all()) {
      const int64_t file = numbers[span.file];
      const bool is_kept = file != EntrySource::kDropped && is_copied[file];
      old.first_ids.push_back(is_kept ? plan.spans.id_count() : GatherPlan::kDropped);
      if (is_kept) plan.spans.Add({static_cast<uint32_t>(file), span.first, span.rows});
    }
  }
  for (uint32_t file = 0; file < is_copied.size(); ++file) {
    if (!is_copied[file]) unread.push_back(file);
  }
}

uint64_t KeptRowsOf(const Span& span, const Bitmap& omitted) {
  return span.rows - omitted.CountIn(span.first, span.first + span.rows);
}

// By file, as `source` numbers them.
std::vector<uint64_t> KeptRowsOf(const std::vector<Span>& spans, const EntrySource& source) {
  std::vector<uint64_t> rows(source.files.size());
  Bitmap omitted;
  uint64_t previous = UINT64_MAX;
  for (const Span& span : spans) {
    const auto& omission = source.files[span.file].omission;
    if (omission && std::exchange(previous, span.file) != span.file) omitted = omission->All();
    rows[span.file] += omission ? KeptRowsOf(span, omitted) : span.rows;
  }
  return rows;
}

void AddDigests(const Io& io, const EntrySource::OldRun& old, std::vector<Digest>& digests) {
  const auto tokens = TokenRun::Of(io, *old.run);
  const std::vector<Span>& spans = tokens->spans.all();
  const size_t parts = std::bit_ceil(io.host.threads());
  const Token width = (Token{1} << kTokenBits) / parts;
  std::mutex mutex;
  ParallelFor(io.host.threads(), parts, [&](size_t part) {
    std::vector<uint64_t> sums(old.numbers.size());
    const Token end = (part + 1) * width;
    TokenCursor(io, *old.run, end - width, end).VisitBelow(end, [&](Token token, const Places& places) {
      for (const uint64_t place : places) {
        const Span& span = spans[place >> kSlotBits];
        sums[span.file] += DigestOf(token, span, place & kSlotMask);
      }
    });
    const std::scoped_lock lock(mutex);
    for (size_t file = 0; file < sums.size(); ++file) {
      if (old.numbers[file] != EntrySource::kDropped) digests[old.numbers[file]].hash_sum += sums[file];
    }
  });
}

// Of one run, for an audit.
struct Suspicion {
  const Io& io;
  const Run& run;
  std::vector<Term> keys;
  std::vector<Tokenizer> tokenizers;

  std::vector<Rows> Of(const KeyTest& test) {
    const std::optional<Query> query = tokenizers[test.key].QueryFor(test);
    std::vector<Rows> rows(run.header().file_count, query ? NoRows() : nullptr);
    if (!query) return rows;
    Lookup lookup{&run, &*query, INT64_MAX};
    PrunerUse unused;
    Answer(io, {&lookup, 1}, unused);
    for (auto& [file, own] : RowsAt(io, run, lookup.places.value())) rows[file] = std::move(own);
    return rows;
  }

  std::vector<Rows> Of(const Condition& condition) {
    std::vector<Rows> rows(run.header().file_count);
    for (const KeyTest& test : KeyTestsOf(keys, condition.all, condition.clues))
      std::ranges::transform(rows, Of(test), rows.begin(), Both);
    for (const std::vector<Condition>& alternatives : condition.any) {
      std::vector<Rows> some(rows.size(), NoRows());
      for (const Condition& one : alternatives) std::ranges::transform(some, Of(one), some.begin(), EitherOf);
      std::ranges::transform(rows, some, rows.begin(), Both);
    }
    return rows;
  }
};

}  // namespace

// A task holds its partition's pieces in memory. Only their rough size matters.
size_t Search::PartitionsFor(const EntrySource& fresh, uint64_t old_bytes) const {
  constexpr uint64_t kBytesPerPartition = uint64_t{16} << 20;
  // Each span has a piece for each partition, so many of those must be larger.
  constexpr uint64_t kMostSmallPartitions = 256;
  constexpr uint64_t kBytesPerLargePartition = uint64_t{256} << 20;
  constexpr uint64_t kMostBytesPerRow = 4096;
  uint64_t least_per_row = 0;
  for (const uint8_t set : uses_) least_per_row += (set & kByText) != 0 ? 64 : 8;
  uint64_t bytes = old_bytes;
  for (const auto& [file, omission] : fresh.files)
    bytes += std::max(file.rows * least_per_row, std::min(file.bytes, file.rows * kMostBytesPerRow));
  return std::bit_ceil(
      std::max(std::min((bytes / kBytesPerPartition) + 1, kMostSmallPartitions), bytes / kBytesPerLargePartition));
}

bool Search::Write(const Workspace& work, const EntrySource& source, RunWriter& run) const {
  GatherPlan plan;
  std::vector<uint32_t> unread;
  PlanCopies(work.io, source, plan, unread);
  EntrySource fresh{source.layout, source.on_missing};
  for (const uint32_t file : unread) fresh.files.push_back(source.files[file]);
  uint64_t old_bytes = 0;
  for (const GatherPlan::OldRun& old : plan.runs) old_bytes += old.ref.bytes;
  plan.partitions = PartitionsFor(fresh, old_bytes);
  plan.first_fresh = plan.spans.all().size();

  const std::unique_ptr<Exchange> exchange = work.engine.Scatter(work.io, fresh, plan.partitions);
  // The pieces number their files as `fresh` does.
  TokenRun written{plan.spans};
  for (const SpanNote& note : SpanNote::DecodeAll(exchange->Notes())) {
    plan.spans.Add(note.span);
    written.spans.Add({unread.at(note.span.file), note.span.first, note.span.rows});
  }
  written.first_tokens = exchange->Gather(plan.Encode(), run);
  std::ranges::sort(written.first_tokens);
  run.AddTagged(std::string(TokenRun::kTag), written.Encode());
  for (const uint64_t rows : KeptRowsOf(written.spans.all(), source)) run.CountRows(rows);
  return exchange->by_mapped_names();
}

std::vector<Digest> Search::Digests(const Workspace& work, const EntrySource& source) const {
  std::vector<Digest> digests(source.files.size());
  if (source.runs.empty()) {
    for (const SpanNote& note : SpanNote::DecodeAll(work.engine.Scatter(work.io, source, 0)->Notes())) {
      digests.at(note.span.file).rows += note.kept_rows;
      digests[note.span.file].hash_sum += note.digest;
    }
    return digests;
  }
  GatherPlan plan;
  std::vector<uint32_t> unread;
  PlanCopies(work.io, source, plan, unread);
  const std::vector<uint64_t> rows = KeptRowsOf(plan.spans.all(), source);
  for (size_t file = 0; file < rows.size(); ++file) digests[file].rows = rows[file];
  for (const EntrySource::OldRun& old : source.runs) AddDigests(work.io, old, digests);
  return digests;
}

std::optional<std::vector<Rows>> Search::Suspects(const Io& io, const Run& run, const Condition& condition) const {
  Suspicion suspicion{io, run, {}, TokenizersOf(run.layout().table_keys())};
  for (const Field& key : run.layout().table_keys()) suspicion.keys.push_back(key.term());
  return suspicion.Of(condition);
}

std::unique_ptr<ValueSink> Search::Scatter(const Layout& layout, size_t partitions, PieceSink sink) const {
  return MakeScatterer(TokenizersOf(layout.table_keys()), partitions, std::move(sink));
}

void Search::Gather(const Io& io, std::string_view parameters, size_t partition, std::string_view pieces,
                    const LeafSink& sink) const {
  GatherPlan::Decode(parameters).Gather(io, partition, pieces, sink);
}

}  // namespace lakedex::search
