#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "index/runs/primitive_data.h"
#include "index/runs/run.h"

namespace lakedex {

// A data file of a run. Its number is its place among the run's files.
struct RunFile {
  DataFile file;
  std::shared_ptr<const Omission> omission;
};

// Collects the leaves of a new run from several LeafWriters, then writes the run's own file. Thread-safe.
class RunWriter {
 public:
  using WriteFile = std::function<void(const std::string& name, std::string_view bytes)>;

  // For an engine whose workers write the leaves themselves.
  struct Elsewhere {
    // A leaf's path is this, "-", its number and its kind's extension.
    std::string stem_path;
    std::function<void(const std::string& name, uint64_t bytes)> adopt;
  };

  RunWriter(std::string stem, Layout layout, WriteFile write, Elsewhere elsewhere = {})
      : stem_(std::move(stem)),
        layout_(std::move(layout)),
        write_(std::move(write)),
        elsewhere_(std::move(elsewhere)) {}

  const Layout& layout() const { return layout_; }
  const Elsewhere& elsewhere() const { return elsewhere_; }
  // A leaf that was written elsewhere. In key order.
  void AdoptLeaf(uint64_t number, const Section& file, const LeafDirectory& directory);
  // The same for one that holds its own directory, as all of the run's then must. `bounds` has one pair.
  void AdoptLeaf(const LeafInfo& info, KeyBounds bounds);
  // Leaves are in key order by `slice`, then by the order of the calls.
  void AddLeaf(size_t slice, std::string_view bytes, const LeafDirectory& directory);
  // A leaf in a form of its kind's own, which has no key bounds.
  void AddOpaqueLeaf(size_t slice, std::string_view bytes, std::string directory, uint64_t blocks = 0,
                     uint64_t rows = 0);
  void AdoptOpaqueLeaf(size_t slice, uint64_t number, const Section& file, std::string directory);
  // For rows that no single leaf stands for.
  void CountRows(uint64_t rows) { rows_ += rows; }
  // See RunHeader::tagged.
  void AddTagged(const std::string& tag, std::string bytes);
  // Some entry has a value below its primitive column's `modern_from`.
  void NoteAncient() { has_ancient_ = true; }
  bool has_ancient() const { return has_ancient_; }
  RunRef Finish(const std::vector<RunFile>& files, bool by_mapped_names, std::string calendar);

 private:
  struct Leaf {
    size_t slice;
    LeafInfo info;
    KeyBounds bounds;
    std::string directory;
  };

  Leaf LeafOf(size_t slice, const LeafDirectory& directory) const;
  Leaf OpaqueLeafOf(size_t slice, std::string directory) const;
  void Add(Leaf leaf, std::string_view bytes);
  void Adopt(Leaf leaf, uint64_t number, const Section& file);

  std::string stem_;
  Layout layout_;
  WriteFile write_;
  Elsewhere elsewhere_;
  std::mutex mutex_;
  std::vector<Leaf> leaves_;
  std::map<std::string, std::string> tagged_;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<bool> has_ancient_ = false;
};

// Turns slices of the sorted entries into leaves. One for each thread.
class LeafWriter {
 public:
  explicit LeafWriter(RunWriter& run);

  // The entries that follow belong to this slice.
  void MoveTo(size_t slice);

  // The block being filled. The caller adds the same entries, at most room(), to every primitive column, then calls
  // Added().
  std::vector<PrimitiveData>& primitives() { return primitives_; }
  size_t room() const { return kBlockRows - primitives_.front().size(); }
  void Added();
  void Finish();

 private:
  void FlushBlock();
  void FlushLeaf();

  RunWriter& run_;
  size_t slice_ = 0;
  std::vector<PrimitiveData> primitives_;
  LeafDirectory directory_;
  std::string leaf_;
  std::string page_;
  std::string compressed_;
};

}  // namespace lakedex
