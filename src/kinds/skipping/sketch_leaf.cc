#include "kinds/skipping/sketch_leaf.h"

#include <algorithm>
#include <numeric>

#include "common/parallel.h"
#include "kinds/skipping/bloom.h"

namespace lakedex::skipping {
namespace {

using bloom::kBlockBytes;

// The blocks of a filter that the hashes of a page can touch. Neighbouring pages may share one.
struct Part {
  Part(uint64_t blocks, uint64_t page, uint64_t pages)
      : first(page * blocks / pages), count((((page + 1) * blocks) + pages - 1) / pages - first) {}

  uint64_t first;
  uint64_t count;
};

// So that the blocks which two pages share add about 3%.
constexpr uint64_t kBlocksPerPart = 32;
// A smaller page would save no time, and only lengthen the directory.
constexpr uint64_t kFewestBlocksPerPage = 512;

}  // namespace

struct SketchLeaf::Directory {
  struct Key {
    Section summary;
    std::vector<Section> pages;
  };

  std::vector<Key> keys;

  size_t MemoryBytes() const {
    size_t sections = keys.size();
    for (const Key& key : keys) sections += key.pages.size();
    return sections * sizeof(Section);
  }
};

struct SketchLeaf::Summary {
  // Both by file.
  std::vector<ValueSet> values;
  std::vector<uint32_t> blocks;
  size_t memory_bytes = 0;

  size_t MemoryBytes() const { return memory_bytes; }
};

void SketchLeaf::Write(std::span<const FileSketches> files, uint64_t rows, RunWriter& run) {
  std::string leaf;
  std::string directory;
  for (size_t key = 0; key < run.layout().key_count(); ++key) {
    std::string bytes;
    uint64_t blocks = 0;
    for (const FileSketches& file : files) {
      file[key].EncodeValues(bytes);
      PutVarint(bytes, file[key].bloom.size() / kBlockBytes);
      blocks += file[key].bloom.size() / kBlockBytes;
    }
    Section::Append(leaf, bytes).Encode(directory);
    const uint64_t pages =
        blocks == 0 ? 0 : 1 + (blocks / std::max(kFewestBlocksPerPage, files.size() * kBlocksPerPart));
    PutVarint(directory, pages);
    for (uint64_t page = 0; page < pages; ++page) {
      bytes.clear();
      for (const FileSketches& file : files) {
        const Part part(file[key].bloom.size() / kBlockBytes, page, pages);
        bytes.append(file[key].bloom, part.first * kBlockBytes, part.count * kBlockBytes);
      }
      Section::Append(leaf, bytes).Encode(directory);
    }
  }
  run.AddOpaqueLeaf(0, leaf, std::move(directory), files.size(), rows);
}

SketchLeaf::SketchLeaf(const Io& io, const Run& run, size_t leaf)
    : io_(io), run_(run), path_(run.LeafPath(leaf)), files_(run.header().leaves[leaf].blocks) {
  directory_ = io.cache.GetOrLoad<Directory>(path_, [&] {
    const std::string bytes = run.DirectoryBytes(io, leaf);
    return ReadingOwn(path_, [&] {
      ByteReader in(bytes);
      Directory directory{std::vector<Directory::Key>(run.layout().key_count())};
      for (auto& [summary, pages] : directory.keys) {
        summary = Section::Decode(in);
        pages.resize(in.Length());
        for (Section& page : pages) page = Section::Decode(in);
      }
      return directory;
    });
  });
}

std::shared_ptr<const SketchLeaf::Summary> SketchLeaf::SummaryOf(size_t key) const {
  return io_.cache.GetOrLoad<Summary>(Concat(key, path_), [&] {
    const std::string bytes = ReadSection(io_.store, path_, directory_->keys[key].summary);
    return ReadingOwn(path_, [&] {
      Summary summary{.memory_bytes = bytes.size()};
      ByteReader in(bytes);
      for (size_t file = 0; file < files_; ++file) {
        const ValueSet& values = summary.values.emplace_back(Sketch::DecodeValues(in));
        summary.blocks.push_back(static_cast<uint32_t>(in.Varint()));
        summary.memory_bytes += sizeof(ValueSet) + (values.ranges().size() * sizeof(Range));
      }
      Int128 spare_bytes = 0;
      for (const Section& page : directory_->keys[key].pages) spare_bytes += page.size;
      for (const uint64_t blocks : summary.blocks) spare_bytes -= blocks * kBlockBytes;
      if (spare_bytes < 0) Fail(ErrorKind::kCorrupt, "its filters do not fit its pages");
      return summary;
    });
  });
}

std::vector<int64_t> SketchLeaf::OriginsIn(const Summary& summary, size_t key, size_t page) const {
  const std::vector<Section>& pages = directory_->keys[key].pages;
  std::vector<int64_t> origins(files_);
  uint64_t start = 0;
  for (size_t file = 0; file < files_; ++file) {
    const Part part(summary.blocks[file], page, pages.size());
    origins[file] = static_cast<int64_t>((start - part.first) * kBlockBytes);
    start += part.count;
  }
  if (start * kBlockBytes != pages[page].size) {
    Fail(ErrorKind::kIndexDamaged, Quote(path_), " is damaged: a page does not fit its filters.");
  }
  return origins;
}

std::vector<bool> SketchLeaf::MayHold(size_t key, const ValueSet& wanted, const std::vector<uint64_t>* hashes,
                                      uint64_t& bytes) const {
  const auto summary = SummaryOf(key);
  const std::vector<Section>& pages = directory_->keys[key].pages;
  bytes += directory_->keys[key].summary.size;
  const bool wants_null = wanted.Contains(Scalar());
  std::vector<bool> verdicts(files_);
  std::vector<size_t> open;
  for (size_t file = 0; file < files_; ++file) {
    const ValueSet& values = summary->values[file];
    if (std::ranges::none_of(values.ranges(), [&](const Range& range) { return wanted.Overlaps(range); })) continue;
    verdicts[file] = hashes == nullptr || summary->blocks[file] == 0 || (wants_null && values.Contains(Scalar()));
    if (!verdicts[file]) open.push_back(file);
  }
  if (open.empty()) return verdicts;

  std::vector<std::pair<size_t, std::vector<uint64_t>>> by_page;
  for (const uint64_t hash : *hashes) {
    const size_t page = bloom::StretchOf(hash, pages.size());
    if (by_page.empty() || by_page.back().first != page) by_page.push_back({page, {}});
    by_page.back().second.push_back(hash);
  }
  std::mutex mutex;
  ParallelFor(ReadersFor(path_), by_page.size(), [&](size_t i) {
    const std::string page = ReadSection(io_.store, path_, pages.at(by_page[i].first));
    const std::vector<int64_t> origins = OriginsIn(*summary, key, by_page[i].first);
    const std::scoped_lock lock(mutex);
    bytes += page.size();
    for (const size_t file : open) {
      verdicts[file] = verdicts[file] || std::ranges::any_of(by_page[i].second, [&](uint64_t hash) {
                         const uint64_t block = bloom::StretchOf(hash, summary->blocks[file]);
                         return bloom::BlockMayHave(&page[origins[file] + (block * kBlockBytes)], hash);
                       });
    }
  });
  return verdicts;
}

std::vector<FileSketches> SketchLeaf::ReadAll() const {
  const std::string leaf = ReadingOwn(path_, [&] { return io_.store.ReadLarge(path_); });
  std::vector<FileSketches> files(files_);
  for (size_t key = 0; key < run_.layout().key_count(); ++key) {
    const auto summary = SummaryOf(key);
    if (std::accumulate(summary->blocks.begin(), summary->blocks.end(), uint64_t{0}) > leaf.size() / kBlockBytes) {
      Fail(ErrorKind::kIndexDamaged, Quote(path_), " is damaged: it ends too early.");
    }
    for (size_t file = 0; file < files_; ++file) {
      files[file].push_back({summary->values[file], std::string(summary->blocks[file] * kBlockBytes, '\0')});
    }
    const std::vector<Section>& pages = directory_->keys[key].pages;
    for (size_t page = 0; page < pages.size(); ++page) {
      ReadingOwn(path_, [&] {
        ByteReader in(leaf);
        in.Take(pages[page].offset);
        in = ByteReader(in.Take(pages[page].size));
        RequireChecksum(in.rest(), pages[page].crc);
        for (size_t file = 0; file < files_; ++file) {
          const Part part(summary->blocks[file], page, pages.size());
          const std::string_view blocks = in.Take(part.count * kBlockBytes);
          files[file][key].bloom.replace(part.first * kBlockBytes, blocks.size(), blocks);
        }
      });
    }
  }
  return files;
}

}  // namespace lakedex::skipping
