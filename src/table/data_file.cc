#include "table/data_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/hash.h"

namespace lakedex {

namespace {

constexpr std::array<std::string_view, 5> kFormatNames = {"parquet", "orc", "avro", "csv", "json"};

uint64_t GuessedRows(uint64_t bytes) {
  constexpr uint64_t kBytesPerRow = 64;
  return (bytes / kBytesPerRow) + 1;
}

}  // namespace

std::optional<FileFormat> FileFormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFormatNames, name);
  return found == kFormatNames.end() ? std::nullopt
                                     : std::optional(static_cast<FileFormat>(found - kFormatNames.begin()));
}

std::string_view FormatName(FileFormat format) {
  return kFormatNames.at(static_cast<size_t>(format));
}

std::string OptionsKey(const ReaderOptions& options) {
  std::string key;
  for (const auto& [name, value] : options) PutString(key, Concat(name, "=", value));
  return key;
}

void DataFile::GuessRows() {
  rows = GuessedRows(bytes);
  rows_are_exact = false;
}

const Scalar* DataFile::Constant(const Field& field) const {
  for (const auto& [transform, value, is_in_identity] : partition) {
    if (transform.kind == Transform::Kind::kIdentity && transform.source_id == field.id && field.Holds(value)) {
      return &value;
    }
  }
  return nullptr;
}

std::string DataFile::Identity() const {
  std::string out;
  out.reserve(name.size() + 40);
  PutVarint(out, bytes);
  PutVarint(out, rows);
  PutString(out, name);
  PutZigzag(out, generation);
  PutZigzag(out, sequence);
  PutZigzag(out, partition_spec);
  PutVarint(out, std::ranges::count(partition, true, &PartitionValue::is_in_identity));
  for (const auto& [transform, value, is_in_identity] : partition) {
    if (!is_in_identity) continue;
    PutZigzag(out, transform.source_id);
    PutFixed(out, transform.kind);
    PutZigzag(out, transform.parameter);
    value.Encode(out);
  }
  if (format != FileFormat::kParquet) PutFixed(out, format);
  return out;
}

std::string DataFile::ZonelessIdentity() const {
  constexpr Int128 kMicrosPerSecond = 1'000'000;
  DataFile in_utc = *this;
  for (auto& [transform, value, is_in_identity] : in_utc.partition) {
    if (transform.kind != Transform::Kind::kIdentity || !value.is_integer()) continue;
    value = Scalar::Integer(value.integer() + (std::exchange(transform.parameter, 0) * kMicrosPerSecond));
  }
  return in_utc.Identity();
}

DataFile DataFile::FromIdentity(std::string_view identity) {
  ByteReader in(identity);
  DataFile file;
  file.bytes = in.Varint();
  file.rows = in.Varint();
  file.rows_are_exact = file.rows != GuessedRows(file.bytes);  // an identity does not say
  file.name = in.String();
  file.generation = in.Zigzag();
  file.sequence = in.Zigzag();
  file.partition_spec = static_cast<int>(in.Zigzag());
  file.partition.resize(in.Length());
  for (auto& [transform, value, is_in_identity] : file.partition) {
    transform.source_id = static_cast<int>(in.Zigzag());
    transform.kind = in.Fixed<Transform::Kind>();
    transform.parameter = static_cast<int>(in.Zigzag());
    if (transform.kind == Transform::Kind::kBucket && transform.parameter < 1) {
      Fail(ErrorKind::kCorrupt, "a partition has no buckets");
    }
    value = Scalar::Decode(in);
  }
  if (!in.done()) file.format = in.Fixed<FileFormat>();
  if (file.format > FileFormat::kJson) Fail(ErrorKind::kCorrupt, "a data file's format is unknown");
  return file;
}

uint64_t FileKey(const DataFile& file) {
  return Fingerprint(Concat(file.generation, " ", file.bytes, " ", file.name));
}

size_t FileList::MemoryBytes() const {
  size_t bytes = files.capacity() * sizeof(DataFile);
  for (const DataFile& file : files) {
    bytes += file.name.size() + file.path.size() + (file.partition.size() * sizeof(PartitionValue)) +
             (file.bounds.size() * sizeof(file.bounds.front()));
  }
  return bytes;
}

}  // namespace lakedex
