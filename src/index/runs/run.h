#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "index/index.h"
#include "index/omission.h"
#include "index/runs/directory.h"

namespace lakedex {

struct LeafInfo {
  // In its file name.
  uint64_t number = 0;
  uint64_t rows = 0;
  // The parts of a leaf that its kind counts.
  uint64_t blocks = 0;
  // The whole file.
  Section file;
  // In the file that Run::DirectoryPath names.
  Section directory;
};

// The part of a run's file that every use of the run needs.
struct RunHeader {
  // The identities of the data files are stored in sections of this many, so that a lookup reads only the one it needs.
  static constexpr size_t kFilesPerSection = 256;

  Layout layout;
  // Whether some data file had no field ids, so that the name mapping decided what was read.
  bool by_mapped_names = false;
  // The columns whose value every data file's partition gives.
  std::vector<int> constant_ids;

  uint64_t file_count = 0;
  uint64_t data_bytes = 0;
  int64_t least_generation = 0;
  int64_t greatest_generation = 0;
  std::vector<Section> file_sections;
  std::map<uint32_t, std::shared_ptr<const Omission>> omissions;

  // In key order.
  std::vector<LeafInfo> leaves;
  KeyBounds bounds;
  // Set if only a host with this Host::calendar would read the same values from the data files.
  std::string calendar;
  // Further sections of the run's file, by tag. A reader passes over a tag that it does not know, so one that it must
  // understand comes with a required feature.
  std::map<std::string, Section, std::less<>> tagged;

  bool leaves_own_directories() const { return tagged.contains(kOwnDirectoriesFeature); }

  std::string Encode() const;
  static RunHeader Decode(std::string_view bytes);
  Features RequiredFeatures() const;
};

// What an index holds of some data files, in immutable leaves. Thread-safe. Reads fail with kIndexDamaged.
class Run {
 public:
  static std::shared_ptr<const Run> Open(const Io& io, const Index& index, const RunRef& ref);
  static std::string LeafName(std::string_view stem, uint64_t number, const Layout& layout) {
    return Concat(stem, "-", number, layout.kind()->type().leaf_extension());
  }
  static std::string FileName(std::string_view stem) { return Concat(stem, ".run"); }

  Run(const Io& io, Index index, RunRef ref);

  const Index& index() const { return index_; }
  const RunRef& ref() const { return ref_; }
  const RunHeader& header() const { return header_; }
  const Layout& layout() const { return header_.layout; }
  std::string LeafPath(size_t leaf) const {
    return index_.PathOf(LeafName(ref_.stem, header_.leaves[leaf].number, layout()));
  }

  // Where the layout has `column`, if its entries are what the table would give for it.
  std::optional<size_t> FindColumn(const Field& column) const;
  bool SharesCalendar(Host& host) const { return header_.calendar.empty() || header_.calendar == host.calendar(); }
  bool IsConstant(int field_id) const;

  std::shared_ptr<const LeafDirectory> Directory(const Io& io, size_t leaf) const;
  std::string DirectoryPath(size_t leaf) const { return header_.leaves_own_directories() ? LeafPath(leaf) : path_; }
  std::string DirectoryBytes(const Io& io, size_t leaf) const;
  // Nothing if the run has no section with this tag.
  std::optional<std::string> ReadTagged(const Io& io, std::string_view tag) const;
  // Without its path.
  DataFile File(const Io& io, uint32_t number) const;
  std::optional<uint32_t> FindFile(const Io& io, const DataFile& file) const;
  // Null if the file has all its rows here.
  std::shared_ptr<const Omission> OmissionOf(uint32_t number) const;

  // Returns whether a query had searched it before.
  bool MarkSearched() const { return was_searched_.exchange(true); }
  size_t MemoryBytes() const;

 private:
  struct Identities;
  struct Numbers;
  std::shared_ptr<const Identities> ReadIdentities(const Io& io, size_t section) const;
  std::string Read(const Io& io, const Section& section) const;

  Index index_;
  RunRef ref_;
  std::string path_;
  // All of a small remote file, so that a lookup needs no request but that for its block.
  std::string whole_;
  RunHeader header_;
  mutable std::atomic<bool> was_searched_ = false;
};

}  // namespace lakedex
