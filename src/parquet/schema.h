#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/cache.h"
#include "parquet/format.h"

namespace lakedex::parquet {

// What a footer says about all row groups, as far as engines heed it when they read rows. Many files share one.
class FileSchema {
 public:
  // Parents come before their children, and the first is the root.
  struct Node {
    // Its SchemaElement, and the count of children within that.
    std::string_view element;
    std::string_view child_count;
    std::string_view name;
    std::optional<int> id;
    // A struct that is not repeated: an engine can read some of its fields without the others.
    bool is_struct = false;
    std::vector<uint32_t> children;
    // The primitive columns within it.
    uint32_t first = 0;
    uint32_t end = 0;
  };

  using Properties = std::vector<std::pair<std::string_view, std::string_view>>;

  // Keeps only the properties that change what an engine reads.
  static std::string Encode(const std::vector<std::string_view>& elements, Properties properties,
                            std::string_view writer);
  static std::shared_ptr<const FileSchema> Decode(Cache& cache, const std::string& encoded);

  explicit FileSchema(std::string encoded);
  FileSchema(const FileSchema&) = delete;
  FileSchema& operator=(const FileSchema&) = delete;
  ~FileSchema() = default;

  const std::string& encoded() const { return encoded_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Primitive>& primitives() const { return primitives_; }
  const Properties& properties() const { return properties_; }
  std::string_view writer() const { return writer_; }
  // Whether a property says something about the rows, as GeoParquet's bounding box does.
  bool tells_of_rows() const;
  size_t MemoryBytes() const;

 private:
  void ReadNode(ByteReader& in, size_t count, Primitive above, int depth);

  std::string encoded_;
  std::vector<Node> nodes_;
  std::vector<Primitive> primitives_;
  Properties properties_;
  std::string_view writer_;
};

}  // namespace lakedex::parquet
