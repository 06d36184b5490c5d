#include "table/orc/message.h"

#include <utility>

namespace lakedex::orc {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

std::string_view TakeValue(ByteReader& in, uint64_t type) {
  if (type == kBytes) return in.String();
  if (type == kFixed64 || type == kFixed32) return in.Take(type == kFixed64 ? sizeof(uint64_t) : sizeof(uint32_t));
  if (type != kVarint) Fail(ErrorKind::kCorrupt, "its metadata is not Protocol Buffers");
  const std::string_view rest = in.rest();
  in.Varint();
  return rest.substr(0, rest.size() - in.rest().size());
}

}  // namespace

Message::Message(std::string_view bytes) {
  for (ByteReader in(bytes); !in.done();) {
    const std::string_view rest = in.rest();
    const uint64_t key = in.Varint();
    const std::string_view value = TakeValue(in, key & 7);
    items_.push_back({key >> 3, value, rest.substr(0, rest.size() - in.rest().size())});
  }
}

std::optional<uint64_t> Message::Number(int field) const {
  const std::string_view value = Bytes(field);
  return value.empty() ? std::nullopt : std::optional(ByteReader(value).Varint());
}

std::optional<int64_t> Message::SignedNumber(int field) const {
  const std::string_view value = Bytes(field);
  return value.empty() ? std::nullopt : std::optional(ByteReader(value).Zigzag());
}

std::string_view Message::Bytes(int field) const {
  const std::vector<std::string_view> all = AllBytes(field);
  return all.empty() ? "" : all.back();
}

std::vector<std::string_view> Message::AllBytes(int field) const {
  std::vector<std::string_view> values;
  for (const Item& item : items_) {
    if (std::cmp_equal(item.field, field)) values.push_back(item.value);
  }
  return values;
}

std::string Message::Without(int field) const {
  std::string out;
  for (const Item& item : items_) {
    if (std::cmp_not_equal(item.field, field)) out += item.encoded;
  }
  return out;
}

std::string Message::With(int field, uint64_t number) const {
  std::string out = Without(field);
  PutVarint(out, (field << 3) | kVarint);
  PutVarint(out, number);
  return out;
}

std::string Message::With(int field, const std::vector<std::string>& values) const {
  std::string out = Without(field);
  for (const std::string& value : values) {
    PutVarint(out, (field << 3) | kBytes);
    PutString(out, value);
  }
  return out;
}

}  // namespace lakedex::orc
