#include "duckdb/files/column_mapping.h"

#include <algorithm>

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

using FileColumn = db::MultiFileColumnDefinition;

// It starts at `likely`, and wraps around.
template <typename Test>
std::optional<idx_t> Position(const FileColumns& columns, idx_t likely, const Test& holds) {
  for (idx_t step = 0; step < columns.size(); ++step) {
    if (const idx_t at = (likely + step) % columns.size(); holds(columns[at])) return at;
  }
  return std::nullopt;
}

std::optional<idx_t> ById(const FileColumns& columns, idx_t likely, int id) {
  return Position(columns, likely, [&](const FileColumn& column) {
    return !column.identifier.IsNull() && db::IntegerValue::Get(column.identifier) == id;
  });
}

std::optional<idx_t> ByMappedName(const FileColumns& columns, idx_t likely, const Field& field) {
  const std::vector<std::string>& names = field.mapped_names;
  const auto search = [&](idx_t start, const auto& same) {
    return Position(columns, start, [&](const FileColumn& column) {
      return (column.identifier.IsNull() || field.is_identified_by_name()) &&
             std::ranges::any_of(names, [&](const std::string& name) { return same(name, TextOf(column.name)); });
    });
  };
  if (names.empty()) return std::nullopt;
  // Where several columns may match, the first must win.
  if (const auto exact = search(names.size() == 1 ? likely : 0, std::equal_to())) return exact;
  return search(
      0, [](const std::string& left, const std::string& right) { return db::StringUtil::CIEquals(left, right); });
}

bool HoldsBytes(const LogicalType& type) {
  return type.id() == LogicalTypeId::VARCHAR || type.id() == LogicalTypeId::BLOB ||
         type.id() == LogicalTypeId::GEOMETRY;
}

// Some writers leave the annotation off a string. A cast would escape its bytes.
void ReinterpretBytes(Vector& input, idx_t count, Vector& result) {
  result.Reinterpret(input);
  if (result.GetType().id() != LogicalTypeId::VARCHAR) return;
  const auto* strings = FlatVector::GetData<db::string_t>(input);
  for (idx_t row = 0; row < count; ++row) {
    if (!FlatVector::IsNull(input, row) && !Value::StringIsValid(strings[row].GetData(), strings[row].GetSize())) {
      Fail(ErrorKind::kCorrupt, "a string is not valid UTF-8");
    }
  }
}

bool LosesNanos(LogicalTypeId from, LogicalTypeId to) {
  using Id = LogicalTypeId;
  if (from == Id::TIME_NS) return to == Id::TIME;
  return (from == Id::TIMESTAMP_NS || from == kZonedNanos) && (to == Id::TIMESTAMP || to == Id::TIMESTAMP_TZ);
}

// One version of DuckDB truncates where another rounds, and both read the same index.
void TruncateNanos(Vector& input, idx_t count, Vector& result) {
  constexpr int64_t kInfinity = INT64_MAX;
  const auto* nanos = FlatVector::GetData<int64_t>(input);
  std::transform(nanos, nanos + count, MutableData<int64_t>(result),
                 [](int64_t value) { return value == kInfinity || value == -kInfinity ? value : value / 1000; });
  FlatVector::SetValidity(result, FlatVector::Validity(input));
}

void MultiplyTicks(Vector& input, idx_t count, int64_t tick, Vector& result) {
  const auto* ticks = FlatVector::GetData<int64_t>(input);
  auto* times = MutableData<int64_t>(result);
  for (idx_t row = 0; row < count; ++row) {
    if (!FlatVector::IsNull(input, row) && __builtin_mul_overflow(ticks[row], tick, &times[row])) {
      Fail(ErrorKind::kCorrupt, "a timestamp is out of range");
    }
  }
  FlatVector::SetValidity(result, FlatVector::Validity(input));
}

}  // namespace

ColumnMapping::ColumnMapping(const DataFile& file, const Field& field, const FileColumns& columns,
                             ClientContext* caster, idx_t likely)
    : type_(TypeOf(field)), caster_(caster) {
  const Scalar* partition_value = file.Constant(field);
  if (field.kind != TypeKind::kUnknown && !field.is_identified_by_name()) source_ = ById(columns, likely, field.id);
  if (field.kind != TypeKind::kUnknown && !source_ && partition_value == nullptr) {
    source_ = ByMappedName(columns, likely, field);
  }
  if (source_) {
    Map(file, field, columns[*source_]);
  } else {
    constant_ = ValueOf(partition_value == nullptr ? field.initial_default : *partition_value, field);
  }
}

ColumnMapping::ColumnMapping(const DataFile& file, const Field& field, idx_t source, const FileColumn& column,
                             ClientContext* caster)
    : type_(TypeOf(field)), caster_(caster), source_(source) {
  Map(file, field, column);
}

void ColumnMapping::Map(const DataFile& file, const Field& field, const FileColumn& column) {
  if (column.type.id() == LogicalTypeId::SQLNULL) {
    source_.reset();
    constant_ = Value(type_);
    return;
  }
  const bool fits =
      field.is_nested() ? column.type.id() == type_.id() : field.kind == TypeKind::kVariant || !column.type.IsNested();
  if (!fits && caster_ != nullptr) return;
  if (!fits) {
    Fail(ErrorKind::kCorrupt, "it stores ", Quote(field.name), ", which is a ", field.TypeName(), ", as ",
         column.type.ToString());
  }
  is_identity_ = column.type == type_;
  const bool is_timestamp = field.kind >= TypeKind::kTimestamp && field.kind <= TypeKind::kTimestampNs;
  if (is_timestamp && field.precision > 0 && column.type.id() == LogicalTypeId::BIGINT) {
    tick_ = field.precision == 3 ? 1000 : 1;
  }
  // DuckDB puts a struct of the key and the value between a map and them.
  const FileColumns& parts = field.kind == TypeKind::kMap ? column.children.front().children : column.children;
  for (idx_t i = 0; i < field.children.size(); ++i) {
    const Field& child = field.children[i];
    children_.push_back(field.kind == TypeKind::kStruct ? ColumnMapping(file, child, parts, caster_)
                                                        : ColumnMapping(file, child, i, parts[i], caster_));
    is_identity_ = is_identity_ && children_.back().is_identity_ && children_.back().source_ == i;
  }
}

db::ColumnIndex ColumnMapping::UsedParts() const {
  db::ColumnIndex used(source_.value());
  if (type_.id() != LogicalTypeId::STRUCT || is_identity_) return used;
  for (const ColumnMapping& child : children_) {
    if (child.source_) used.AddChildIndex(child.UsedParts());
  }
  return used;
}

void ColumnMapping::Apply(Vector* input, idx_t count, Vector& result) const {
  if (!source_) return Repeat(constant_, count, result);
  if (is_identity_) return result.Reference(*input);
  input->Flatten(count);
  Vector converted(type_, std::max<idx_t>(count, STANDARD_VECTOR_SIZE));
  SetSize(converted, count);
  if (caster_ != nullptr && children_.empty()) {
    db::VectorOperations::Cast(*caster_, *input, converted, count);
  } else if (type_.id() == LogicalTypeId::STRUCT) {
    ApplyToStruct(*input, count, converted);
  } else if (!children_.empty()) {
    ApplyToList(*input, count, converted);
  } else if (HoldsBytes(type_) && HoldsBytes(input->GetType())) {
    ReinterpretBytes(*input, count, converted);
  } else if (type_.id() == LogicalTypeId::TIME && input->GetType().id() == LogicalTypeId::BIGINT) {
    converted.Reinterpret(*input);  // ORC has no time type
  } else if (tick_ != 0) {
    MultiplyTicks(*input, count, tick_, converted);
  } else if (LosesNanos(input->GetType().id(), type_.id())) {
    TruncateNanos(*input, count, converted);
  } else {
    // The default casts know no time zone, so a timestamp keeps its instant whatever the connection's settings.
    db::VectorOperations::DefaultCast(*input, converted, count);
  }
  result.Reference(converted);
}

void ColumnMapping::ApplyToStruct(Vector& input, idx_t count, Vector& result) const {
  for (idx_t i = 0; i < children_.size(); ++i) {
    const std::optional<idx_t>& source = children_[i].source_;
    children_[i].Apply(source ? &StructField(input, *source) : nullptr, count, StructField(result, i));
    StructField(result, i).Flatten(count);
  }
  if (type_.id() != LogicalTypeId::STRUCT || FlatVector::Validity(input).AllValid()) return;
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(input, row)) FlatVector::SetNull(result, row, true);
  }
}

void ColumnMapping::ApplyToList(Vector& input, idx_t count, Vector& result) const {
  const idx_t size = db::ListVector::GetListSize(input);
  std::copy_n(FlatVector::GetData<db::list_entry_t>(input), count, MutableData<db::list_entry_t>(result));
  FlatVector::SetValidity(result, FlatVector::Validity(input));
  db::ListVector::Reserve(result, size);
  db::ListVector::SetListSize(result, size);
  if (size == 0) return;
  Vector& items = db::ListVector::GetEntry(input);
  if (type_.id() == LogicalTypeId::LIST) return children_.front().Apply(&items, size, db::ListVector::GetEntry(result));
  items.Flatten(size);
  ApplyToStruct(items, size, db::ListVector::GetEntry(result));
}

bool LacksIds(const FileColumns& columns) {
  return std::ranges::any_of(columns, [](const FileColumn& column) {
    const FileColumn* inner = &column;
    while (inner->type.id() == LogicalTypeId::LIST || inner->type.id() == LogicalTypeId::MAP) {
      inner = &inner->children.front();
    }
    return column.identifier.IsNull() || (inner->type.id() == LogicalTypeId::STRUCT && LacksIds(inner->children));
  });
}

}  // namespace lakedex::duck
