#pragma once

#include "index/runs/primitive_data.h"
#include "index/runs/read_ahead.h"

namespace lakedex {

// A block of a run, and once it is loaded the checked bytes of the primitive columns that are wanted.
struct Block {
  const Run* run = nullptr;
  size_t leaf = 0;
  size_t number = 0;
  std::shared_ptr<const LeafDirectory> directory;
  std::string bytes;
  // By primitive column: where its page's body is in `bytes`. Empty until loaded.
  std::vector<size_t> offsets;

  uint32_t rows() const { return directory->RowsOf(number); }
  bool is_loaded() const { return !offsets.empty(); }
  uint64_t StoredBytes(std::span<const size_t> primitives) const;
  // Of its leaf, from the first of them on. It may leave out those that lie far from that one.
  PartOfFile PartWith(std::span<const size_t> primitives) const;
  // `primitives` is sorted. Fails with kIndexDamaged.
  void Load(Store& store, std::span<const size_t> primitives, ReadAhead& ahead);
  void Load(Store& store, std::span<const size_t> primitives);
  // Makes it stand for `other`, not yet loaded, but keeps its buffers.
  void Become(const Block& other);
};

// Decodes the primitive columns of one loaded block at a time, each when it is first asked for.
class BlockDecoder {
 public:
  // `block` must stay as it is until the next Open.
  void Open(const Block& block);
  const PrimitiveData& Data(size_t primitive) {
    return decoded_[primitive] != 0 ? data_[primitive] : Decode(primitive);
  }
  Scalar ScalarAt(size_t primitive, size_t row) {
    return Data(primitive).ScalarAt(layout().primitives()[primitive], row);
  }
  const Layout& layout() const { return block_->run->layout(); }
  uint32_t rows() const { return block_->rows(); }

  uint32_t FileAt(size_t row);
  uint64_t PositionAt(size_t row) { return Data(layout().position_primitive()).integers[row]; }

 private:
  const PrimitiveData& Decode(size_t primitive);

  const Block* block_ = nullptr;
  std::vector<PrimitiveData> data_;
  std::vector<uint8_t> decoded_;
};

// Visits a leaf's blocks in order, with these primitive columns loaded, for as long as `visit` returns true. Returns
// whether it always did. `primitives` is sorted.
bool ForEachBlock(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& primitives,
                  const std::function<bool(BlockDecoder& block)>& visit);

}  // namespace lakedex
