#pragma once

#include <functional>
#include <map>
#include <string>

#include "table/avro/values.h"

namespace lakedex::avro {

// An object container file.
class File {
 public:
  // `bytes` must outlive the File.
  explicit File(std::string_view bytes);

  std::string_view Metadata(std::string_view key) const;
  const Node& root() const { return *root_; }
  // `read` must consume exactly one record.
  void ForEachRecord(const std::function<void(const Node&, ByteReader&)>& read) const;

 private:
  friend class RecordCursor;

  std::string_view Decompress(std::string_view block, std::string& buffer) const;

  std::map<std::string_view, std::string_view> metadata_;
  Nodes nodes_;
  const Node* root_ = nullptr;
  std::string_view sync_;
  std::string_view blocks_;
};

class RecordCursor {
 public:
  // `file` must outlive the cursor.
  explicit RecordCursor(const File& file) : file_(file), blocks_(file.blocks_) {}

  // Where the next record starts, or null. The caller must consume it.
  ByteReader* Next();

 private:
  const File& file_;
  ByteReader blocks_;
  std::string buffer_;
  ByteReader records_{{}};
  uint64_t left_ = 0;
};

// The bytes of a container file with these encoded records.
std::string Container(std::string_view schema, uint64_t count, std::string_view records);

}  // namespace lakedex::avro
