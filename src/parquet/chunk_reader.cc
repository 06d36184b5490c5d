#include "parquet/chunk_reader.h"

#include <algorithm>

#include "common/limits.h"

namespace lakedex::parquet {
namespace {

void AddSpan(std::vector<Span>& spans, uint64_t first, uint64_t count) {
  if (!spans.empty() && spans.back().end() == first) {
    spans.back().count += count;
  } else if (count > 0) {
    spans.push_back({first, count});
  }
}

uint8_t NextLevel(HybridReader& levels, uint8_t max_level) {
  const uint32_t level = levels.Next();
  if (level > max_level) Fail(ErrorKind::kCorrupt, "a level is too high");
  return static_cast<uint8_t>(level);
}

void RequireFetchable(uint64_t bytes) {
  if (bytes > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "the rows' pages are too large");
}

}  // namespace

void ChunkReader::OpenDictionary() {
  if (dictionary_.is_open()) return;
  RequireFetchable(chunk_.dictionary_bytes);
  ByteReader in(file_.Read(chunk_.dictionary(), scratch_.stored_dictionary));
  const PageHeader header = PageHeader::Read(in);
  dictionary_.Open(header, in.Take(header.stored_size), chunk_.codec);
}

Dictionary ChunkReader::ReadDictionary() {
  OpenDictionary();
  return dictionary_.Whole();
}

void ChunkReader::Append(std::span<const uint64_t> rows, ColumnRows& out) {
  while (!rows.empty()) {
    const size_t stretch = chunk_.StretchOf(rows.front());
    rows_ = {rows.begin(), std::ranges::lower_bound(rows, chunk_.stretches.at(stretch).end_row)};
    rows = rows.subspan(rows_.size());
    AppendStretch(stretch, out);
  }
}

void ChunkReader::AppendStretch(size_t stretch, ColumnRows& out) {
  const uint64_t first_row = row_ = chunk_.FirstRowOf(stretch);
  const uint64_t end_row = chunk_.stretches[stretch].end_row;
  const double share = static_cast<double>(rows_.back() + 1 - first_row) / static_cast<double>(end_row - first_row);
  is_in_row_ = false;
  RequireFetchable(chunk_.RangeOf(stretch).size);
  for (ByteReader in(file_.Read(chunk_.RangeOf(stretch), scratch_.stored_page)); !in.done();) {
    const PageHeader header = PageHeader::Read(in);
    const std::string_view stored = in.Take(header.stored_size);
    if (header.type == PageType::kDictionary) {
      // Another stretch would take the place of its bytes.
      if (chunk_.stretches.size() > 1) Fail(ErrorKind::kCorrupt, "a dictionary is not where it should be");
      dictionary_.Open(header, stored, chunk_.codec);
    }
    if (!header.has_slots()) continue;
    slots_.clear();
    const bool is_first = row_ == first_row;
    if (column_.max_repetition == 0) {
      FindFlatSlots(header.slots);
      if (slots_.empty()) continue;
    }
    const DataPage page(header, stored, chunk_.codec, column_, scratch_.page, is_first && in.done() ? share : 1);
    if (column_.max_repetition > 0) FindRepeatedSlots(page.repetition(), header.slots, is_first);
    AppendSlots(page, header.encoding, out);
  }
  if (row_ != end_row) Fail(ErrorKind::kCorrupt, "its pages have other rows than their map says");
}

void ChunkReader::FindFlatSlots(uint64_t slots) {
  for (; !rows_.empty() && rows_.front() < row_ + slots; rows_ = rows_.subspan(1))
    AddSpan(slots_, rows_.front() - row_, 1);
  row_ += slots;
}

// A row starts at each level 0.
void ChunkReader::FindRepeatedSlots(HybridReader levels, uint64_t slots, bool is_first) {
  uint64_t none = 0;
  uint64_t slot = levels.Pass(slots, 0, none);
  if (is_first && slot > 0) Fail(ErrorKind::kCorrupt, "a page starts within a row");
  if (is_in_row_) AddSpan(slots_, 0, slot);
  while (slot < slots) {
    const uint64_t unwanted = rows_.empty() ? slots : rows_.front() - row_;
    uint64_t left = unwanted;
    slot += levels.Pass(slots - slot, 0, left);
    row_ += unwanted - left;
    is_in_row_ = slot < slots;
    if (!is_in_row_) break;
    uint64_t one = 1;
    const uint64_t length = levels.Pass(slots - slot, 0, one);
    AddSpan(slots_, slot, length);
    slot += length;
    ++row_;
    rows_ = rows_.subspan(1);
  }
}

void ChunkReader::AppendSlots(const DataPage& page, Encoding encoding, ColumnRows& out) {
  for (const Span& span : slots_) out.slots += span.count;
  RequireFetchable(out.slots * sizeof(uint32_t));
  HybridReader repetition = page.repetition();
  HybridReader definition = page.definition();
  values_.clear();
  uint64_t slot = 0;
  uint64_t value = 0;
  for (const Span& span : slots_) {
    if (column_.max_definition == 0) {
      values_.push_back(span);
      continue;
    }
    uint64_t nulls = span.first - slot;
    if (column_.max_repetition > 0) repetition.Skip(nulls);
    definition.Pass(nulls, column_.max_definition, nulls);
    value += span.first - slot - nulls;
    const uint64_t first_value = value;
    for (slot = span.first; slot < span.end(); ++slot) {
      if (column_.max_repetition > 0) out.repetition.push_back(NextLevel(repetition, column_.max_repetition));
      out.definition.push_back(NextLevel(definition, column_.max_definition));
      value += out.definition.back() == column_.max_definition ? 1 : 0;
    }
    AddSpan(values_, first_value, value - first_value);
  }
  if (values_.empty()) return;
  if (UsesDictionary(encoding)) OpenDictionary();
  AppendValues(column_, encoding, page.values(), values_, dictionary_, out.values);
}

}  // namespace lakedex::parquet
