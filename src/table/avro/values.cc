#include "table/avro/values.h"

namespace lakedex::avro {
namespace {

void SkipVarints(uint64_t count, ByteReader& in) {
  const std::string_view bytes = in.rest();
  size_t at = 0;
  for (; count >= 8 && at + 8 <= bytes.size(); at += 8) {
    // Counts the bytes whose top bit is clear: each ends one integer.
    count -= (((~LoadFixed<uint64_t>(&bytes[at]) >> 7) & 0x0101010101010101U) * 0x0101010101010101U) >> 56;
  }
  in.Take(at);
  while (count > 0) count -= in.Fixed<uint8_t>() < 0x80 ? 1 : 0;
}

void SkipItems(const Node& node, ByteReader& in) {
  const Node& item = *node.members.front().node;
  while (uint64_t count = NextItems(in)) {
    if (node.type == Type::kArray && (item.varints > 0 || item.is_weightless)) {
      SkipVarints(count * item.varints, in);
      continue;
    }
    while (count-- > 0) {
      if (node.type == Type::kMap) in.Take(in.Zigzag());
      Skip(item, in);
    }
  }
}

}  // namespace

const Node* Present(const Node& node, ByteReader& in) {
  const Node* value = &node;
  if (node.type == Type::kUnion) {
    const auto branch = static_cast<uint64_t>(in.Zigzag());
    if (branch >= node.members.size()) Fail(ErrorKind::kCorrupt, "an Avro union has no such branch");
    value = node.members[branch].node;
  }
  return value->type == Type::kNull ? nullptr : value;
}

void Skip(const Node& node, ByteReader& in) {
  switch (node.type) {
    case Type::kLong:
      in.Varint();
      break;
    case Type::kBytes:
      in.Take(in.Zigzag());
      break;
    case Type::kRecord:
      if (node.is_weightless) break;
      for (const Member& member : node.members) Skip(*member.node, in);
      break;
    case Type::kArray:
    case Type::kMap:
      SkipItems(node, in);
      break;
    case Type::kUnion:
      if (const Node* value = Present(node, in)) Skip(*value, in);
      break;
    default:
      in.Take(node.fixed_size);
  }
}

void Expect(const Node& node, Type type) {
  if (node.type != type) Fail(ErrorKind::kCorrupt, "a field has an unexpected Avro type");
}

void RequireWeight(const Node& array) {
  if (array.members.front().node->is_weightless) Fail(ErrorKind::kCorrupt, "an Avro array can hold nothing but nulls");
}

int64_t ReadLong(const Node& node, ByteReader& in) {
  if (node.type == Type::kBoolean) return in.Fixed<uint8_t>() == 0 ? 0 : 1;
  Expect(node, Type::kLong);
  return in.Zigzag();
}

std::string_view ReadBytes(const Node& node, ByteReader& in) {
  if (node.type == Type::kFixed) return in.Take(node.fixed_size);
  Expect(node, Type::kBytes);
  return in.Take(in.Zigzag());
}

Scalar ReadScalar(const Node& node, ByteReader& in) {
  if (node.type == Type::kBoolean || node.type == Type::kLong) return Scalar::Integer(ReadLong(node, in));
  if (node.type == Type::kFloat) return Scalar::Real(in.Fixed<float>());
  if (node.type == Type::kDouble) return Scalar::Real(in.Fixed<double>());
  const std::string_view bytes = ReadBytes(node, in);
  return node.logical_type == "decimal" ? Scalar::Integer(FromBigEndian(bytes)) : Scalar::Bytes(bytes);
}

uint64_t NextItems(ByteReader& in) {
  const int64_t count = in.Zigzag();
  if (count < 0) in.Zigzag();  // the block's size in bytes
  const uint64_t items = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
  if (items > in.rest().size()) Fail(ErrorKind::kCorrupt, "an Avro array is longer than its block");
  return items;
}

}  // namespace lakedex::avro
