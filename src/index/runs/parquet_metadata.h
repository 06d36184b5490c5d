#pragma once

#include "index/runs/directory.h"

namespace lakedex {

// The Thrift structures that make a leaf a Parquet file. lakedex writes them for other readers, and never reads them.

void AppendPageHeader(const PrimitiveColumn& primitive, const PageInfo& page, std::string& out);
// With its length and the closing magic.
void AppendFooter(const Layout& layout, const LeafDirectory& directory, std::string& out);

}  // namespace lakedex
