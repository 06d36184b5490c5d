#pragma once

#include "table/data_file.h"

namespace lakedex::hudi {

enum class MergeRule : uint8_t {
  kLatestWrite,
  kHighestOrdering,
  // The default before Hudi 1.0: the highest among the logs, and that over the base file whatever its ordering.
  kLogsOverBase,
  // The latest of two records, but the highest ordering where either is a delete.
  kLatestUpdate,
};

// A record whose field has this text is a delete.
struct DeleteMarker {
  std::string field;
  std::string text;
};

// What hoodie.properties says. Fails with kUnsupported for a table that would be misread.
struct Properties {
  Properties(const std::string& path, std::string_view text);

  int64_t version = 0;
  std::string timeline_folder;
  std::string history_folder;
  // Else instants are the local times of their writers, in a zone that the table does not name.
  bool has_utc_instants = false;
  FileFormat base_format = FileFormat::kParquet;
  bool has_meta_fields = true;
  std::string create_schema;
  MergeRule merge_rule = MergeRule::kLatestWrite;
  std::vector<std::string> ordering_fields;
  std::optional<DeleteMarker> delete_marker;
  // Only if the folders' names are the plain values of these columns.
  std::vector<std::string> partition_fields;
};

}  // namespace lakedex::hudi
