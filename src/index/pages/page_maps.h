#pragma once

#include "index/index.h"
#include "index/pages/packed_map.h"

namespace lakedex {

// The page maps of one run's data files, by their numbers in the run. They hold no values. Thread-safe. Reads fail with
// kIndexDamaged or kHomeUnreachable.
class PageMaps {
 public:
  static constexpr std::string_view kExtension = ".pages";
  static constexpr uint32_t kFilesPerBlock = 256;

  // What the directory says of one data file.
  struct Entry {
    struct Part {
      // How many chunks it and the earlier ones have.
      uint64_t end = 0;
      Section section;
    };

    uint64_t key = 0;
    bool needs_walk = false;
    std::shared_ptr<const parquet::FileSchema> schema;
    uint64_t volume = 0;
    std::vector<uint64_t> group_rows;
    std::vector<Part> parts;
  };

  static std::shared_ptr<const PageMaps> Open(const Io& io, const std::string& stem_path, const Section& header);
  static std::shared_ptr<const PageMaps> Open(const Io& io, const Index& index, const PageMapsRef& ref) {
    return Open(io, index.PathOf(ref.stem), ref.header);
  }

  PageMaps(Store& store, std::string stem_path, const Section& header);

  // Nothing if the file has no map.
  std::optional<Entry> Find(const Io& io, uint32_t file) const;
  // A chunk's number is its row group's times the count of primitive columns, plus its column's. They are in order.
  std::vector<std::shared_ptr<const parquet::ChunkMap>> Chunks(const Io& io, const Entry& entry,
                                                               std::span<const uint64_t> numbers,
                                                               uint64_t& bytes_read) const;
  // In the order of the files.
  void ForEach(const Io& io, const std::function<void(uint32_t file, PackedMap map)>& visit) const;

  size_t MemoryBytes() const { return tail_.size() + ((schemas_.size() + blocks_.size()) * sizeof(Section)); }

 private:
  std::string PathOf(uint64_t volume) const;
  std::string Read(Store& store, const Section& section) const;
  // All in one round.
  std::vector<std::string> ReadParts(Store& store, uint64_t volume, std::span<const Section> sections) const;
  Entry DecodeEntry(const Io& io, std::string_view bytes) const;

  std::string stem_path_;
  // Of a remote file, so that a lookup needs no request for the directory, and none at all in a small one.
  std::string tail_;
  uint64_t tail_offset_ = UINT64_MAX;
  uint64_t last_volume_ = 0;
  std::vector<Section> schemas_;
  std::vector<Section> blocks_;
};

// Writes what PageMaps reads.
class PageMapsWriter {
 public:
  using WriteFile = std::function<void(const std::string& name, std::string_view bytes)>;

  static constexpr size_t kVolumeBytes = size_t{64} << 20;

  PageMapsWriter(std::string stem, WriteFile write, size_t volume_bytes = kVolumeBytes)
      : ref_{std::move(stem)}, write_(std::move(write)), volume_bytes_(volume_bytes) {}

  // In the order of the files.
  void Add(uint32_t file, const PackedMap& map);
  // Sets the run's `mapped` and `pages`.
  void Finish(RunRef& run);

 private:
  void WriteVolume(const std::string& name);

  PageMapsRef ref_;
  WriteFile write_;
  size_t volume_bytes_;
  uint64_t volume_ = 0;
  std::string out_;
  std::map<std::string, uint64_t> schema_numbers_;
  std::vector<std::string> blocks_;
  uint32_t files_ = 0;
  bool needs_walk_ = false;
};

}  // namespace lakedex
