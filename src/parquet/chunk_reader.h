#pragma once

#include "parquet/page_map.h"
#include "parquet/scratch.h"
#include "parquet/values.h"

namespace lakedex::parquet {

// Some rows of one primitive column.
struct ColumnRows {
  uint64_t slots = 0;
  // Empty where the column has no such levels.
  std::vector<uint8_t> repetition;
  std::vector<uint8_t> definition;
  // As AppendValues gives them.
  std::string values;

  size_t MemoryBytes() const { return repetition.size() + definition.size() + values.size(); }
};

// Takes rows out of a column chunk. Fails with kCorrupt where the pages do not fit the map, and with kUnsupported.
class ChunkReader {
 public:
  // All must outlive the reader.
  ChunkReader(const Primitive& column, const ChunkMap& chunk, const FileRanges& file, Scratch& scratch)
      : column_(column), chunk_(chunk), file_(file), scratch_(scratch), dictionary_(column, scratch.dictionary) {}

  // In place of the chunk's dictionary page.
  void Use(const Dictionary& dictionary) { dictionary_.Open(dictionary); }
  Dictionary ReadDictionary();
  // `rows` are in order, and count from the row group's first.
  void Append(std::span<const uint64_t> rows, ColumnRows& out);

 private:
  void OpenDictionary();
  void AppendStretch(size_t stretch, ColumnRows& out);
  void FindFlatSlots(uint64_t slots);
  void FindRepeatedSlots(HybridReader levels, uint64_t slots, bool is_first);
  void AppendSlots(const DataPage& page, Encoding encoding, ColumnRows& out);

  const Primitive& column_;
  const ChunkMap& chunk_;
  const FileRanges& file_;
  Scratch& scratch_;
  DictionaryReader dictionary_;
  // Those that are still to come.
  std::span<const uint64_t> rows_;
  // The next row that starts, and whether the one before it is wanted and may go on in the next page.
  uint64_t row_ = 0;
  bool is_in_row_ = false;
  // What is wanted of the current page.
  std::vector<Span> slots_;
  std::vector<Span> values_;
};

}  // namespace lakedex::parquet
