#pragma once

#include "parquet/chunk_reader.h"

namespace lakedex::parquet {

// Some of a file's primitive columns, and the schema of a file that has only those.
class Projection {
 public:
  // `columns` are in order, and at least one. Only a struct's fields and the top-level columns may be left out.
  Projection(std::shared_ptr<const FileSchema> schema, std::vector<uint32_t> columns);

  const FileSchema& schema() const { return *schema_; }
  const std::vector<uint32_t>& columns() const { return columns_; }

  // An excerpt: a Parquet file with just these rows, in plain pages. An engine reads from it what it would read for
  // those rows from the whole file. `rows` has one for each of the columns.
  std::string WriteExcerpt(uint64_t row_count, std::span<const ColumnRows> rows) const;

 private:
  void AddNode(const FileSchema::Node& node, size_t depth, const std::string& path);
  void AppendFooter(uint64_t row_count, std::span<const ColumnRows> rows, std::span<const uint64_t> starts,
                    std::string& out) const;

  struct Path {
    size_t depth;
    // As Thrift has the items of a list.
    std::string names;
  };

  std::shared_ptr<const FileSchema> schema_;
  std::vector<uint32_t> columns_;
  size_t element_count_ = 0;
  std::string elements_;
  std::vector<Path> paths_;
};

}  // namespace lakedex::parquet
