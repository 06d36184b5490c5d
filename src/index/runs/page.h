#pragma once

#include "index/runs/primitive_data.h"
#include "parquet/format.h"

namespace lakedex {

using parquet::Encoding;

Encoding EncodingOf(const PrimitiveColumn& primitive);

// The body of a version 1 data page, before compression: levels, then values. `data` has at least one slot.
void EncodePage(const PrimitiveColumn& primitive, const PrimitiveData& data, std::string& out);
// `body` is the page itself, or an LZ4 block if it is shorter than `plain_size`.
void DecodePage(const PrimitiveColumn& primitive, std::string_view body, size_t plain_size, size_t slots,
                PrimitiveData& out);
// The body to store for an encoded page: `page` itself, or `compressed`.
std::string_view StoredBody(const PrimitiveColumn& primitive, const std::string& page, std::string& compressed);

}  // namespace lakedex
