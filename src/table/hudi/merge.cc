#include "table/hudi/merge.h"

#include <algorithm>
#include <unordered_map>

#include "table/hudi/ordering.h"

namespace lakedex::hudi {
namespace {

// A record or a delete, for one key.
struct Version {
  // Empty for a delete that wins over all before it, and loses to all records after it.
  Rank rank;
  // What it counts as against earlier versions, if that is more.
  Rank claim;
  // For a record: where it is.
  Bitmap* superseded = nullptr;
  uint64_t position = 0;
  bool is_delete = false;
  bool has_met_base = false;
  bool has_beaten_base = false;

  bool Outranks(const Rank& earlier) const { return rank.empty() || (claim.empty() ? rank : claim) >= earlier; }

  void Lose() const {
    if (superseded != nullptr) superseded->Add(position);
  }
};

Field MetaField(const std::string& name, TypeKind kind) {
  Field field{.name = name, .kind = kind};
  field.IdentifyBy(name);
  return field;
}

// The value that Java prints as the marker, or NULL if there is none.
Scalar MarkerValue(const DeleteMarker& marker, const Field& leaf) {
  if (leaf.kind == TypeKind::kString) return Scalar::Bytes(marker.text);
  if (leaf.kind == TypeKind::kBoolean) {
    return marker.text == "true" || marker.text == "false" ? Scalar::Integer(marker.text == "true" ? 1 : 0) : Scalar();
  }
  if (leaf.kind != TypeKind::kInt && leaf.kind != TypeKind::kLong) {
    Fail(ErrorKind::kUnsupported, "The Hudi delete marker field ", Quote(marker.field), " is a ", leaf.TypeName(),
         ", which is not supported.");
  }
  const auto number = ParseInteger(marker.text);
  return number ? Scalar::Integer(*number) : Scalar();
}

class Merger {
 public:
  Merger(const Io& io, const Properties& properties, const Schema& schema)
      : io_(io),
        rule_(properties.merge_rule),
        ordering_(rule_ == MergeRule::kLatestWrite ? std::vector<std::string>() : properties.ordering_fields, schema) {
    const Field* key = schema.Find("_hoodie_record_key");
    if (key == nullptr) Fail(ErrorKind::kUnsupported, "Hudi log files without the meta fields are not supported.");
    base_columns_ = {*key};
    base_columns_.insert(base_columns_.end(), ordering_.columns().begin(), ordering_.columns().end());
    log_columns_ = base_columns_;
    AddMarker(MetaField("_hoodie_is_deleted", TypeKind::kBoolean), {Scalar::Integer(1)});
    // A changelog has the row as it was before an update, too.
    AddMarker(MetaField("_hoodie_operation", TypeKind::kString), {Scalar::Bytes("D"), Scalar::Bytes("-U")});
    if (const auto& marker = properties.delete_marker) {
      if (const auto column = FieldAt(schema, marker->field))
        AddMarker(*column, {MarkerValue(*marker, LeafOf(*column))});
    }
  }

  void AddDeletes(const FileSlice::Change& change) {
    const std::vector<DeletedKey> keys = change.block.DeletedKeys(io_.store, change.file.path);
    std::vector<Ordering::Span> spans = ordering_.OfDeletes(change.block, keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      Version version{.rank = std::move(spans[i].least), .is_delete = true};
      if (spans[i].greatest != version.rank) version.claim = std::move(spans[i].greatest);
      Offer(keys[i].key, std::move(version));
    }
  }

  void AddRecords(const DataFile& block, Bitmap& superseded) {
    io_.host.ReadRows(
        block, log_columns_, MissingColumnPolicy::kFill, [&](uint64_t position, std::span<const Scalar> row) {
          if (row[0].is_null()) Fail(ErrorKind::kCorrupt, "a record has no key");
          Version version{.rank = ordering_.OfRecord(row.subspan(1)), .superseded = &superseded, .position = position};
          version.is_delete =
              std::ranges::any_of(markers_, [&](const auto& one) { return row[one.first] == one.second; });
          if (version.is_delete) {
            version.Lose();
            if (ordering_.IsDefault(version.rank)) version.rank.clear();
          }
          Offer(row[0].bytes(), std::move(version));
        });
  }

  // After all logs. As in Hudi, a row of the base file is never a delete.
  void MeetBase(const DataFile& base, Bitmap& superseded) {
    io_.host.ReadRows(
        base, base_columns_, MissingColumnPolicy::kFill, [&](uint64_t position, std::span<const Scalar> row) {
          const auto found = row[0].is_null() ? winners_.end() : winners_.find(row[0].bytes());
          if (found == winners_.end()) return;
          Version& logged = found->second;
          logged.has_met_base = true;
          if (rule_ != MergeRule::kLogsOverBase && !Beats(logged, {.rank = ordering_.OfRecord(row.subspan(1))})) return;
          logged.has_beaten_base = true;
          superseded.Add(position);
        });
    for (const auto& [key, version] : winners_) {
      if (version.has_met_base && !version.has_beaten_base) version.Lose();
    }
  }

 private:
  void AddMarker(const Field& column, const std::vector<Scalar>& values) {
    for (const Scalar& value : values) {
      if (!value.is_null()) markers_.emplace_back(log_columns_.size(), value);
    }
    log_columns_.push_back(column);
  }

  bool Beats(const Version& later, const Version& earlier) const {
    if (rule_ == MergeRule::kLatestUpdate && !later.is_delete && !earlier.is_delete) return true;
    if (rule_ == MergeRule::kLogsOverBase && earlier.is_delete && !later.is_delete) return true;
    // A delete block's entry must not weaken a delete that holds whatever the base row's ordering.
    if (earlier.is_delete && earlier.rank.empty()) return later.superseded != nullptr;
    return later.Outranks(earlier.rank);
  }

  void Offer(const std::string& key, Version version) {
    const auto [winner, is_first] = winners_.try_emplace(key);
    if (is_first || Beats(version, winner->second)) std::swap(winner->second, version);
    version.Lose();
  }

  const Io& io_;
  MergeRule rule_;
  Ordering ordering_;
  // The key and the ordering fields; for logs also the fields that can mark a delete.
  std::vector<Field> base_columns_;
  std::vector<Field> log_columns_;
  // A position in log_columns_, and a value there that marks a delete.
  std::vector<std::pair<size_t, Scalar>> markers_;
  std::unordered_map<std::string, Version> winners_;
};

}  // namespace

MergedSlice MergedSlice::Of(const Io& io, const FileSlice& slice, const Properties& properties, const Schema& schema) {
  MergedSlice merged;
  Merger merger(io, properties, schema);
  for (const FileSlice::Change& change : slice.changes) {
    io.host.CheckInterrupt();
    Parsing(change.file.path, [&] {
      if (change.block.kind == LogBlock::Kind::kDeletes) return merger.AddDeletes(change);
      merger.AddRecords(change.file, merged.superseded[change.file.name]);
    });
  }
  if (slice.base) merger.MeetBase(*slice.base, merged.superseded[slice.base->name]);
  return merged;
}

size_t MergedSlice::MemoryBytes() const {
  size_t bytes = 0;
  for (const auto& [name, positions] : superseded) bytes += name.size() + positions.MemoryBytes();
  return bytes;
}

}  // namespace lakedex::hudi
