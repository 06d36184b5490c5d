#include "table/delta/added_file.h"

#include <algorithm>
#include <charconv>

#include "common/calendar.h"
#include "common/hash.h"
#include "storage/path.h"
#include "table/deletion_vector.h"

namespace lakedex::delta {
namespace {

std::string FromZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  constexpr size_t kDigitsPerWord = 5;
  if (text.size() % kDigitsPerWord != 0 || text.find_first_not_of(kDigits) != std::string_view::npos) {
    Fail(ErrorKind::kCorrupt, "a deletion vector's text is not Z85");
  }
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(kDigitsPerWord)) {
    // No whole word starts with '#'. Rust writers put one for each byte that the last word lacks.
    const size_t lacking = std::min(text.find_first_not_of('#'), sizeof(uint32_t));
    uint32_t word = 0;
    for (const char digit : text.substr(lacking, kDigitsPerWord - lacking)) {
      word = (word * kDigits.size()) + kDigits.find(digit);
    }
    for (size_t left = sizeof(word) - lacking; left-- > 0;) bytes += static_cast<char>(word >> (8 * left));
  }
  return bytes;
}

std::string StoredVectorName(std::string_view location) {
  constexpr size_t kUuidDigits = 20;
  const size_t folder = location.size() - std::min(location.size(), kUuidDigits);
  std::string uuid;
  for (const char byte : FromZ85(location.substr(folder))) {
    if (uuid.size() == 8 || uuid.size() == 13 || uuid.size() == 18 || uuid.size() == 23) uuid += '-';
    uuid += Hex(static_cast<uint8_t>(byte), 2);
  }
  return Concat("./", location.substr(0, folder), folder == 0 ? "" : "/", "deletion_vector_", uuid, ".bin");
}

template <typename Real>
std::optional<Scalar> RealOf(std::string_view text) {
  Real value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) return std::nullopt;
  return Scalar::Real(value);
}

std::optional<Scalar> ValueOfText(std::string_view text, const Field& column) {
  switch (column.kind) {
    case TypeKind::kString:
    case TypeKind::kBinary:
      return Scalar::Bytes(text);
    case TypeKind::kBoolean:
      return Scalar::Integer(AsciiLower(text) == "true" ? 1 : 0);
    case TypeKind::kFloat:
      return RealOf<float>(text);
    case TypeKind::kDouble:
      return RealOf<double>(text);
    case TypeKind::kDate:
      return Scalar::Integer(FloorDivide(ParseIsoNanos(text), kNanosPerDay));
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampTz:
      return Scalar::Integer(FloorDivide(ParseIsoNanos(text), 1000));
    default:
      return column.is_scalar() ? std::optional(Scalar::Integer(ParseUnscaled(text, column.scale))) : std::nullopt;
  }
}

// The protocol means the zone of the writer, which nothing records.
bool LacksZone(std::string_view text, const Field& column) {
  return column.kind == TypeKind::kTimestampTz && !text.ends_with('Z') &&
         text.find_first_of("+-", text.find_first_of("T ")) == std::string_view::npos;
}

void TakeAsLocal(Host& host, PartitionValue& part) {
  constexpr int64_t kMicrosPerSecond = 1'000'000;
  const auto local_time = static_cast<int64_t>(part.value.integer());
  const int64_t instant = host.InstantOf(local_time);
  part.value = Scalar::Integer(instant);
  part.transform.parameter = static_cast<int>((local_time - instant) / kMicrosPerSecond);
}

// Writers round floats and decimals on the way to JSON, and differ on dates before the Gregorian calendar.
std::optional<Scalar> BoundOf(const Json& json, const Field& column) {
  const TypeKind kind = column.kind;
  if ((kind == TypeKind::kInt || kind == TypeKind::kLong) && json.is_integer()) return Scalar::Integer(json.Integer());
  if (!json.is_text() || LacksZone(json.Text(), column)) return std::nullopt;
  if (kind == TypeKind::kString) return Scalar::Bytes(json.Text());
  const bool is_time = kind == TypeKind::kDate || kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampTz;
  try {
    return is_time && json.Text() >= "1900" ? ValueOfText(json.Text(), column) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Bounds BoundsOf(const Json& statistics, const Field& column, const std::string& name) {
  constexpr int kMicrosPerMilli = 1000;
  Bounds bounds;
  const Json nulls = statistics["nullCount"][name];
  bounds.may_have_null = !nulls.is_integer() || nulls.Integer() != 0;
  Range& values = bounds.values.value();
  if (auto least = BoundOf(statistics["minValues"][name], column)) values.low = std::move(*least);
  const auto greatest = BoundOf(statistics["maxValues"][name], column);
  if (!greatest) return bounds;
  // Writers cut strings short, and timestamps to milliseconds.
  if (greatest->is_bytes()) {
    values.high = ValueSet::StartingWith(greatest->bytes()).ranges().front().high;
  } else {
    const bool is_timestamp = column.kind == TypeKind::kTimestamp || column.kind == TypeKind::kTimestampTz;
    values.high = Scalar::Integer(greatest->integer() + (is_timestamp ? kMicrosPerMilli : 1));
  }
  return values.empty() ? Bounds() : bounds;
}

std::optional<JsonDocument> IfValid(std::string_view text) {
  try {
    return text.empty() ? std::nullopt : std::optional<JsonDocument>(text);
  } catch (const Error&) {
    return std::nullopt;  // statistics are optional
  }
}

}  // namespace

std::string FileName(std::string_view uri) {
  std::string path = PercentDecoded(uri);
  if (IsRemote(uri)) return path;
  return uri.starts_with('/') || uri.starts_with("file:") ? std::string(WithoutScheme(path)) : "./" + path;
}

std::string FilePath(const std::string& root, std::string_view name) {
  return name.starts_with("./") ? Concat(root, name.substr(1)) : std::string(name);
}

VectorRef VectorRef::Of(const Json& descriptor) {
  if (descriptor["storageType"].is_null()) return {};
  return {descriptor["storageType"].String(), descriptor["pathOrInlineDv"].String(),
          static_cast<uint64_t>(descriptor["offset"].IntegerOr(0)),
          static_cast<uint64_t>(descriptor["sizeInBytes"].IntegerOr(0))};
}

Bitmap VectorRef::Read(Store& store, const std::string& root) const {
  if (storage == "i") {
    return Parsing(root + "/_delta_log", [&] { return DecodeVectorBody(FromZ85(location).substr(0, size)); });
  }
  if (storage != "u" && storage != "p") {
    Fail(ErrorKind::kUnsupported, "The deletion vector storage type ", Quote(storage), " is not supported.");
  }
  const std::string path = FilePath(root, storage == "u" ? StoredVectorName(location) : FileName(location));
  const std::string blob = ReadingListed([&] { return store.ReadRange(path, offset, size + (2 * sizeof(uint32_t))); });
  return Parsing(path, [&] { return DecodeDeletionVector(blob); });
}

AddedFile AddedFile::Of(const Json& action) {
  AddedFile added{.name = FileName(action["path"].Text()),
                  .bytes = static_cast<uint64_t>(action["size"].Integer()),
                  .modified_ms = action["modificationTime"].IntegerOr(0),
                  .statistics = action["stats"].StringOr(""),
                  .vector = VectorRef::Of(action["deletionVector"])};
  for (const auto& [name, value] : action["partitionValues"].Members()) {
    if (!value.is_null() && !value.Text().empty()) added.partition.emplace(name, value.Text());
  }
  const auto statistics = IfValid(added.statistics);
  const Json count = (statistics ? statistics->root() : action["stats_parsed"])["numRecords"];
  if (count.is_integer() && count.Integer() >= 0) added.rows = count.Integer();
  return added;
}

DataFile AddedFile::Describe(const Metadata& metadata, const std::string& root, const std::vector<int>& bounds_of,
                             Host* zone_of) const {
  DataFile file{.name = name,
                .path = FilePath(root, name),
                .bytes = bytes,
                .rows = rows.value_or(0),
                .generation = modified_ms,
                .table = Fingerprint(metadata.id)};
  if (!rows) file.GuessRows();
  for (const int id : metadata.partition_ids) {
    const std::string lower = AsciiLower(metadata.physical_names.at(id));
    const auto text = std::ranges::find(partition, lower, [](const auto& one) { return AsciiLower(one.first); });
    const Field& column = *metadata.schema.Find(id);
    const auto value = text == partition.end() ? Scalar() : ValueOfText(text->second, column);
    if (!value) Fail(ErrorKind::kCorrupt, "the partition value ", Quote(text->second), " is no ", column.TypeName());
    file.partition.push_back({{id, Transform::Kind::kIdentity}, *value});
    if (zone_of != nullptr && !value->is_null() && LacksZone(text->second, column)) {
      TakeAsLocal(*zone_of, file.partition.back());
    }
  }
  if (const auto parsed = IfValid(bounds_of.empty() ? "" : statistics)) {
    for (const int id : bounds_of) {
      const Field* column = metadata.schema.Find(id);
      if (column == nullptr || file.Constant(*column) != nullptr) continue;
      file.bounds.emplace_back(id, BoundsOf(parsed->root(), *column, metadata.physical_names.at(id)));
    }
  }
  return file;
}

}  // namespace lakedex::delta
