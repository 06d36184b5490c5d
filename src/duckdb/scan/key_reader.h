#pragma once

#include <atomic>

#include "duckdb/compat/api.h"
#include "planner/unseen/key_hash.h"

namespace lakedex::duck {

// Hashes the keys of a data file as a scan would read them.
class FileKeyReader final : public unseen::KeyReader {
 public:
  FileKeyReader(ClientContext& context, Store& store) : context_(context), store_(store) {}

  bool Read(const DataFile& file, const std::vector<Field>& keys, MissingColumnPolicy on_missing,
            const Sink& sink) override;
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  ClientContext& context_;
  Store& store_;
  std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace lakedex::duck
