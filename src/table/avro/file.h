#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/json.h"
#include "common/scalar.h"

namespace lakedex::avro {

// Avro. A wide table's manifest is nearly all statistics, so the caller walks the
// writer's schema itself, reads what it wants, and skips the rest.

enum class Type : uint8_t { kNull, kBoolean, kLong, kFloat, kDouble, kBytes, kFixed, kRecord, kArray, kMap, kUnion };

struct Node;

struct Member {
  // Iceberg's "field-id", or -1.
  int id = -1;
  const Node* node = nullptr;
  std::string name;
};

struct Node {
  Type type = Type::kNull;
  // Its name in the schema, such as "int" or "enum".
  std::string_view kind;
  std::string logical_type;
  int precision = 0;
  int scale = 0;
  bool is_local_time = false;
  std::vector<std::string> symbols;
  uint64_t fixed_size = 0;
  // A record's fields, a union's branches, or the items of an array or a map.
  std::vector<Member> members;
  // If a value is nothing but variable-length integers: how many.
  uint64_t varints = 0;
  // With named types written out: its levels, and all its parts, itself among them.
  int depth = 0;
  uint64_t parts = 1;
  // Whether a value takes no bytes, as a null does. Then the data's size does not bound how many there are.
  bool is_weightless = false;
};

// If `node` is a union, reads which branch follows. Gives nullptr for null.
const Node* Present(const Node& node, ByteReader& in);
void Skip(const Node& node, ByteReader& in);

// These take what Present gave, and fail for another type.
int64_t ReadLong(const Node& node, ByteReader& in);
std::string_view ReadBytes(const Node& node, ByteReader& in);
Scalar ReadScalar(const Node& node, ByteReader& in);
void Expect(const Node& node, Type type);

// Fails for an array whose items take no bytes.
void RequireWeight(const Node& array);

// The number of items in an array's next block; 0 at its end.
uint64_t NextItems(ByteReader& in);

// Visits the items that are not null.
template <typename Visit>
void ForEachItem(const Node& array, ByteReader& in, const Visit& visit) {
  Expect(array, Type::kArray);
  RequireWeight(array);
  while (uint64_t count = NextItems(in)) {
    while (count-- > 0) {
      if (const Node* item = Present(*array.members.front().node, in)) visit(*item);
    }
  }
}

// Calls `read(member, node)` for each field that is not null, and skips the value if that returns false.
template <typename Read>
void ForEachField(const Node& record, ByteReader& in, const Read& read) {
  Expect(record, Type::kRecord);
  for (const Member& member : record.members) {
    const Node* value = Present(*member.node, in);
    if (value != nullptr && !read(member, *value)) Skip(*value, in);
  }
}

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

  const Node* Compile(const Json& schema, int depth);
  const Node* Keep(Node node);
  const Node* Named(std::string_view name);
  std::string_view Decompress(std::string_view block, std::string& buffer) const;

  std::map<std::string_view, std::string_view> metadata_;
  std::deque<Node> nodes_;
  std::map<std::string, const Node*, std::less<>> named_;
  uint64_t kept_members_ = 0;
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
