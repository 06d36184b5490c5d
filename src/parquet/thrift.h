#pragma once

#include <algorithm>
#include <utility>

#include "common/bytes.h"

namespace lakedex::parquet {

// Thrift's compact protocol. DuckDB's copy of Thrift would not do: it needs DuckDB's library, which the core is linked
// without.
enum class ThriftType : uint8_t {
  kTrue = 1,
  kFalse = 2,
  kByte = 3,
  kI16 = 4,
  kI32 = 5,
  kI64 = 6,
  kDouble = 7,
  kBinary = 8,
  kList = 9,
  kSet = 10,
  kMap = 11,
  kStruct = 12,
};

// Writes one struct. Fields are added in the order of their ids, at most 15 apart.
class ThriftStruct {
 public:
  explicit ThriftStruct(std::string& out) : out_(out) {}
  ThriftStruct(const ThriftStruct&) = delete;
  ThriftStruct& operator=(const ThriftStruct&) = delete;
  ~ThriftStruct() { out_.push_back(0); }

  void Bool(int id, bool value) { Header(id, value ? ThriftType::kTrue : ThriftType::kFalse); }

  template <typename Number>
  void I32(int id, Number value) {
    Header(id, ThriftType::kI32);
    PutZigzag(out_, static_cast<int64_t>(value));
  }

  void I64(int id, uint64_t value) {
    Header(id, ThriftType::kI64);
    PutZigzag(out_, static_cast<int64_t>(value));
  }

  void Text(int id, std::string_view text) {
    Header(id, ThriftType::kBinary);
    PutString(out_, text);
  }

  ThriftStruct Struct(int id) {
    Header(id, ThriftType::kStruct);
    return ThriftStruct(out_);
  }

  // The caller then appends the items.
  void List(int id, ThriftType type, size_t size) {
    constexpr size_t kSizeFollows = 15;
    Header(id, ThriftType::kList);
    out_.push_back(static_cast<char>((std::min(size, kSizeFollows) << 4) | static_cast<uint8_t>(type)));
    if (size >= kSizeFollows) PutVarint(out_, size);
  }

 private:
  void Header(int id, ThriftType type) {
    out_.push_back(static_cast<char>(((id - last_id_) << 4) | static_cast<uint8_t>(type)));
    last_id_ = id;
  }

  std::string& out_;
  int last_id_ = 0;
};

// Reads one struct, field by field. What is not asked for is passed over.
class ThriftFields {
 public:
  explicit ThriftFields(ByteReader& in, int depth = 0);

  // Returns false at the struct's end.
  bool Next() {
    if (std::exchange(is_unread_, true)) Skip(type_, true);
    const auto header = in_.Fixed<uint8_t>();
    type_ = static_cast<ThriftType>(header & 15);
    if (header != 0) id_ = static_cast<int16_t>(header >> 4 == 0 ? in_.Zigzag() : id_ + (header >> 4));
    return header != 0;
  }
  int id() const { return id_; }

  bool Bool() {
    Take(type_ == ThriftType::kTrue || type_ == ThriftType::kFalse);
    return type_ == ThriftType::kTrue;
  }
  int64_t Integer() {
    Take(type_ >= ThriftType::kI16 && type_ <= ThriftType::kI64);
    return in_.Zigzag();
  }
  // A size, an offset or a count: small enough that sums of them do not overflow.
  uint64_t Size();
  std::string_view Text() {
    Take(type_ == ThriftType::kBinary);
    return in_.String();
  }
  // The caller reads it to its end before it goes on.
  ThriftFields Struct() {
    Take(type_ == ThriftType::kStruct);
    return Item();
  }
  // The length of a list of structs. The caller then reads each Item() to its end.
  size_t Structs();
  ThriftFields Item() { return ThriftFields(in_, depth_ + 1); }

 private:
  void Take(bool has_type) {
    if (!has_type) Fail(ErrorKind::kCorrupt, "a field of its metadata has another type");
    is_unread_ = false;
  }
  std::pair<size_t, ThriftType> ListHeader();
  void Skip(ThriftType type, bool is_field);

  ByteReader& in_;
  int depth_;
  int id_ = 0;
  ThriftType type_ = ThriftType::kTrue;
  bool is_unread_ = false;
};

}  // namespace lakedex::parquet
