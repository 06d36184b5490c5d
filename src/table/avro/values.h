#pragma once

#include "common/scalar.h"
#include "table/avro/nodes.h"

// A wide table's manifest is nearly all statistics, so the caller walks the writer's schema itself, reads what it
// wants, and skips the rest.
namespace lakedex::avro {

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

}  // namespace lakedex::avro
