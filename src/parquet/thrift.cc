#include "parquet/thrift.h"

namespace lakedex::parquet {

ThriftFields::ThriftFields(ByteReader& in, int depth) : in_(in), depth_(depth) {
  constexpr int kDeepest = 32;
  if (depth > kDeepest) Fail(ErrorKind::kCorrupt, "its metadata is nested too deeply");
}

uint64_t ThriftFields::Size() {
  constexpr int64_t kLargest = int64_t{1} << 48;
  const int64_t size = Integer();
  if (size < 0 || size > kLargest) Fail(ErrorKind::kCorrupt, "its metadata has a size that no file has");
  return size;
}

std::pair<size_t, ThriftType> ThriftFields::ListHeader() {
  const auto header = in_.Fixed<uint8_t>();
  return {header >> 4 == 15 ? in_.Length() : header >> 4, static_cast<ThriftType>(header & 15)};
}

size_t ThriftFields::Structs() {
  Take(type_ == ThriftType::kList);
  const auto [size, type] = ListHeader();
  Take(size == 0 || type == ThriftType::kStruct);
  return size;
}

void ThriftFields::Skip(ThriftType type, bool is_field) {
  switch (type) {
    using enum ThriftType;
    case kTrue:
    case kFalse:
      in_.Take(is_field ? 0 : 1);
      return;
    case kByte:
    case kDouble:
      in_.Take(type == kByte ? 1 : sizeof(double));
      return;
    case kI16:
    case kI32:
    case kI64:
      in_.Varint();
      return;
    case kBinary:
      in_.String();
      return;
    case kList:
    case kSet: {
      ThriftFields inner = Item();
      for (auto [left, item] = ListHeader(); left > 0; --left) inner.Skip(item, false);
      return;
    }
    case kStruct:
      for (ThriftFields inner = Item(); inner.Next();) {
      }
      return;
    default:
      Fail(ErrorKind::kCorrupt, "its metadata has a type that Parquet does not use");
  }
}

}  // namespace lakedex::parquet
