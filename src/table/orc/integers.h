#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lakedex::orc {

// The first `count` values of a stream of unsigned integers, in version 1 or 2 of ORC's run-length encoding.
std::vector<uint64_t> DecodeUnsigned(std::string_view stream, bool is_version_2, size_t count);

}  // namespace lakedex::orc
