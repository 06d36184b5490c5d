#pragma once

#include <optional>

#include "table/data_file.h"

// Iceberg's binary form of single values.
namespace lakedex::iceberg {

// The range between two bounds in Iceberg's binary form. A bound that is absent or doubtful leaves its side open.
Range DecodeBounds(TypeKind kind, std::optional<std::string_view> lower, std::optional<std::string_view> upper);

// The bytes of a text in hexadecimal. Dashes are passed over, so that it reads UUIDs too.
std::string FromHex(std::string_view text);

}  // namespace lakedex::iceberg
