#include "table/iceberg/manifest_entry.h"

#include <algorithm>

#include "table/iceberg/bounds.h"

namespace lakedex::iceberg {
namespace {

enum FieldId : uint8_t {
  kStatus = 0,
  kSnapshot = 1,
  kDataFile = 2,
  kSequence = 3,
  kFileSequence = 4,
  kPath = 100,
  kFormat = 101,
  kPartition = 102,
  kRows = 103,
  kBytes = 104,
  kValueCounts = 109,
  kNullCounts = 110,
  kLowerBounds = 125,
  kUpperBounds = 128,
  kKeyMetadata = 131,
  kContent = 134,
  kEqualityIds = 135,
  kNanCounts = 137,
  kFirstRowId = 142,
  kReferencedPath = 143,
  kContentOffset = 144,
  kContentSize = 145,
};

std::optional<int64_t>* NumberField(ManifestEntry& entry, int id) {
  switch (id) {
    case kStatus:
      return &entry.status;
    case kSnapshot:
      return &entry.snapshot;
    case kSequence:
      return &entry.sequence;
    case kFileSequence:
      return &entry.file_sequence;
    case kContent:
      return &entry.content;
    case kRows:
      return &entry.rows;
    case kBytes:
      return &entry.bytes;
    case kFirstRowId:
      return &entry.first_row_id;
    case kContentOffset:
      return &entry.content_offset;
    case kContentSize:
      return &entry.content_size;
    default:
      return nullptr;
  }
}

std::string_view* TextField(ManifestEntry& entry, int id) {
  switch (id) {
    case kPath:
      return &entry.path;
    case kFormat:
      return &entry.format;
    case kReferencedPath:
      return &entry.referenced_path;
    case kKeyMetadata:
      return &entry.key_metadata;
    default:
      return nullptr;
  }
}

std::vector<PartitionValue> ReadPartition(const avro::Node& record, ByteReader& in, const PartitionSpec& spec) {
  // A field that the tuple lacks says nothing about the rows, unlike one that is null.
  std::vector<PartitionValue> partition(spec.transforms.size());
  avro::Expect(record, avro::Type::kRecord);
  for (size_t i = 0; i < record.members.size(); ++i) {
    const avro::Member& field = record.members[i];
    const size_t at = field.id < 0 ? i : std::ranges::find(spec.field_ids, field.id) - spec.field_ids.begin();
    const avro::Node* node = avro::Present(*field.node, in);
    Scalar value = node == nullptr ? Scalar() : avro::ReadScalar(*node, in);
    if (node != nullptr && node->type == avro::Type::kBytes && node->logical_type == "uuid") {
      value = Scalar::Bytes(FromHex(value.bytes()));
    }
    if (at < partition.size()) partition[at] = {spec.transforms[at], std::move(value)};
  }
  return partition;
}

void ReadMetric(int metric, const avro::Node& node, ByteReader& in, ColumnMetrics& column) {
  if (metric == kLowerBounds || metric == kUpperBounds) {
    (metric == kLowerBounds ? column.lower : column.upper) = avro::ReadBytes(node, in);
  } else if (metric == kValueCounts) {
    column.values = avro::ReadLong(node, in);
  } else {
    (metric == kNullCounts ? column.nulls : column.nans) = avro::ReadLong(node, in);
  }
}

void ReadMetrics(int metric, const avro::Node& array, ByteReader& in, std::map<int, ColumnMetrics>& wanted) {
  const int lowest = wanted.begin()->first;
  const int highest = wanted.rbegin()->first;
  avro::ForEachItem(array, in, [&](const avro::Node& pair) {
    if (pair.type != avro::Type::kRecord || pair.members.size() != 2) {
      Fail(ErrorKind::kCorrupt, "a metric is not a pair");
    }
    const avro::Node* key = avro::Present(*pair.members[0].node, in);
    const int64_t id = key == nullptr ? INT64_MIN : avro::ReadLong(*key, in);
    const avro::Node* value = avro::Present(*pair.members[1].node, in);
    if (value == nullptr) return;
    const auto column = id < lowest || id > highest ? wanted.end() : wanted.find(static_cast<int>(id));
    if (column == wanted.end()) {
      avro::Skip(*value, in);
    } else {
      ReadMetric(metric, *value, in, column->second);
    }
  });
}

bool IsMetric(int id) {
  return id == kValueCounts || id == kNullCounts || id == kNanCounts || id == kLowerBounds || id == kUpperBounds;
}

}  // namespace

void ManifestEntry::Read(const avro::Node& record, ByteReader& in, const PartitionSpec& spec) {
  avro::ForEachField(record, in, [&](const avro::Member& field, const avro::Node& node) {
    if (auto* number = NumberField(*this, field.id)) {
      *number = avro::ReadLong(node, in);
    } else if (auto* text = TextField(*this, field.id)) {
      *text = avro::ReadBytes(node, in);
    } else if (field.id == kDataFile) {
      Read(node, in, spec);
    } else if (field.id == kPartition) {
      partition = ReadPartition(node, in, spec);
    } else if (field.id == kEqualityIds) {
      avro::ForEachItem(
          node, in, [&](const avro::Node& id) { equality_ids.push_back(static_cast<int>(avro::ReadLong(id, in))); });
    } else if (IsMetric(field.id) && !metrics.empty() && node.type == avro::Type::kArray) {
      ReadMetrics(field.id, node, in, metrics);
    } else {
      return false;
    }
    return true;
  });
}

}  // namespace lakedex::iceberg
