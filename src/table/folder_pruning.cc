#include "table/folder_pruning.h"

#include <algorithm>

#include "common/parallel.h"

namespace lakedex {
namespace {

struct SeenBounds {
  Bounds bounds{std::nullopt, false, false};

  void Add(const Scalar& low, const Scalar& high) {
    if (!bounds.values) bounds.values = Range{low, high};
    if (low < bounds.values->low) bounds.values->low = low;
    if (high > bounds.values->high) bounds.values->high = high;
  }

  size_t MemoryBytes() const { return sizeof(SeenBounds); }
};

SeenBounds ReadBounds(const Io& io, const DataFile& file, const Field& column) {
  SeenBounds seen;
  const std::vector<ColumnChunks> footer = io.host.ChunksOf(file, {column});
  const auto is_bounded = [](const ColumnChunks::Chunk& chunk) { return !chunk.values.high.is_null(); };
  if (!footer.empty() && std::ranges::all_of(footer.front().chunks, is_bounded)) {
    for (const ColumnChunks::Chunk& chunk : footer.front().chunks) seen.Add(chunk.values.low, chunk.values.high);
    seen.bounds.may_have_null = true;
    return seen;
  }
  io.host.ReadRows(file, {column}, MissingColumnPolicy::kFill, [&](uint64_t /*position*/, std::span<const Scalar> row) {
    if (row[0].is_null()) {
      seen.bounds.may_have_null = true;
    } else {
      seen.Add(row[0], row[0]);
    }
  });
  return seen;
}

bool RulesOut(const FileFilter& filter, const PartitionValue& part) {
  if (!IsFolderHint(part)) return false;
  return !filter.MayMatch(std::vector{PartitionBounds{part.transform, {Range::Point(part.value), false, false}}});
}

}  // namespace

bool IsFolderHint(const PartitionValue& part) {
  // No other format without field ids has transforms.
  return part.transform.source_id < 0 && part.transform.kind != Transform::Kind::kIdentity;
}

bool FolderMayMatch(const FileFilter& filter, const DataFile& file) {
  return std::ranges::none_of(file.partition, [&](const PartitionValue& part) { return RulesOut(filter, part); });
}

std::vector<bool> PrunedByFolder(const Io& io, const Schema& schema, const FileFilter& filter,
                                 const std::vector<const DataFile*>& files) {
  struct Doubt {
    size_t place;
    const Field* column;
    std::string key;
    std::shared_ptr<const SeenBounds> seen;
  };
  std::vector<Doubt> doubts;
  std::vector<size_t> unseen;
  for (size_t place = 0; place < files.size(); ++place) {
    const DataFile& file = *files[place];
    for (const PartitionValue& part : file.partition) {
      if (!RulesOut(filter, part)) continue;
      const Field* column = schema.Find(part.transform.source_id);
      std::string key = Concat("bounds ", column->id, " ", static_cast<int>(column->kind), file.path, file.Identity());
      auto seen = io.cache.Find<SeenBounds>(key);
      if (!seen) unseen.push_back(doubts.size());
      doubts.push_back({place, column, std::move(key), std::move(seen)});
    }
  }
  if (!unseen.empty()) {
    ParallelFor(ReadersFor(files.front()->path, io.host.threads()), unseen.size(), [&](size_t i) {
      io.host.CheckInterrupt();
      Doubt& doubt = doubts[unseen[i]];
      doubt.seen =
          io.cache.GetOrLoad<SeenBounds>(doubt.key, [&] { return ReadBounds(io, *files[doubt.place], *doubt.column); });
    });
  }
  std::vector<bool> pruned(files.size());
  for (const Doubt& doubt : doubts) {
    if (!filter.MayMatch(DataFile{.bounds = {{doubt.column->id, doubt.seen->bounds}}})) pruned[doubt.place] = true;
  }
  return pruned;
}

}  // namespace lakedex
