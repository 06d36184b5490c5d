#pragma once

#include <optional>
#include <vector>

#include "common/bytes.h"

namespace lakedex::orc {

// One level of a Protocol Buffers message. It refers to the bytes that it was made from.
class Message {
 public:
  explicit Message(std::string_view bytes);

  std::optional<uint64_t> Number(int field) const;
  std::optional<int64_t> SignedNumber(int field) const;
  // Empty if it is absent.
  std::string_view Bytes(int field) const;
  std::vector<std::string_view> AllBytes(int field) const;

  // Its bytes, without one field or with other values for it.
  std::string Without(int field) const;
  std::string With(int field, uint64_t number) const;
  std::string With(int field, const std::vector<std::string>& values) const;

 private:
  struct Item {
    uint64_t field;
    // Without its key, and for bytes without their length.
    std::string_view value;
    std::string_view encoded;
  };

  std::vector<Item> items_;
};

}  // namespace lakedex::orc
