#pragma once

#include "parquet/unpacker.h"
#include "storage/file_ranges.h"

namespace lakedex::parquet {

// The buffers with which one thread reads pages of one file. They come from a pool, since the first touch of fresh
// memory takes as long as unpacking into it.
struct Scratch {
  struct GiveBack {
    void operator()(Scratch* scratch) const;
  };
  using Lease = std::unique_ptr<Scratch, GiveBack>;

  static Lease Borrow();

  FileRanges::Window stored_page;
  FileRanges::Window stored_dictionary;
  Unpacker page;
  Unpacker dictionary;
};

}  // namespace lakedex::parquet
