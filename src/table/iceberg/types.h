#pragma once

#include "common/json.h"
#include "table/data_file.h"

namespace lakedex::iceberg {

// `name_mapping` is the text of the property schema.name-mapping.default, or empty.
Schema ParseSchema(const Json& schema, std::string_view name_mapping);

struct PartitionSpec {
  std::vector<int> field_ids;
  std::vector<Transform> transforms;

  bool is_unpartitioned() const;
};

PartitionSpec ParsePartitionSpec(const Json& fields);

}  // namespace lakedex::iceberg
