#include "table/hudi/ordering.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "table/avro/nodes.h"

namespace lakedex::hudi {
namespace {

using Wrapper = WrappedValue::Kind;

constexpr int kThousand = 1000;

std::optional<Field> FieldIn(const std::vector<Field>& fields, std::span<const std::string_view> path) {
  const auto found = std::ranges::find(fields, path.front(), &Field::name);
  if (found == fields.end()) return std::nullopt;
  if (path.size() == 1) return found->is_scalar() ? std::optional(*found) : std::nullopt;
  auto inner = found->kind == TypeKind::kStruct ? FieldIn(found->children, path.subspan(1)) : std::nullopt;
  if (!inner) return std::nullopt;
  Field outer = *found;
  outer.children = {std::move(*inner)};
  return outer;
}

// Java puts -0.0 before 0.0, and takes bytes as signed. A NULL stands for the integer 0.
Scalar InJavaOrder(const Scalar& value, TypeKind kind) {
  if (value.is_null()) return kind == TypeKind::kInt ? Scalar::Integer(0) : Scalar(Scalar::Lowest{});
  if (value.is_real()) {
    const int64_t bits = std::isnan(value.real()) ? INT64_MAX : std::bit_cast<int64_t>(value.real());
    return Scalar::Integer(bits < 0 ? bits ^ INT64_MAX : bits);
  }
  if (kind != TypeKind::kBinary || !value.is_bytes()) return value;
  std::string bytes = value.bytes();
  for (char& byte : bytes) byte = static_cast<char>(byte ^ 0x80);
  return Scalar::Bytes(bytes);
}

bool IsClock(TypeKind kind) {
  return kind >= TypeKind::kTime && kind <= TypeKind::kTimestampNs;
}

// Whether the writer's schema, of which `node` is a part, counts `column` in milliseconds.
bool CountsMillis(const avro::Node& node, const Field& column) {
  for (const avro::Member& member : node.members) {
    if (node.type == avro::Type::kUnion) {
      if (CountsMillis(*member.node, column)) return true;
    } else if (member.name == column.name) {
      return CountsMillis(*member.node, column.is_scalar() ? column : column.children.front());
    }
  }
  return node.logical_type.ends_with("-millis");
}

Int128 Rescaled(Int128 unscaled, int scale) {
  constexpr int kWrapperScale = 15;
  for (; scale < kWrapperScale; ++scale) unscaled /= 10;
  for (; scale > kWrapperScale; --scale) {
    if (unscaled > ParseUnscaled("1e37", 0) || unscaled < ParseUnscaled("-1e37", 0)) {
      Fail(ErrorKind::kCorrupt, "an ordering value does not fit its column");
    }
    unscaled *= 10;
  }
  return unscaled;
}

// As a file would give it for `leaf`. NULL if it is of another type.
Scalar Unwrapped(const WrappedValue& wrapped, const Field& leaf, bool counts_millis) {
  const Scalar& value = wrapped.value;
  if ((wrapped.kind == Wrapper::kDecimal) != (leaf.kind == TypeKind::kDecimal)) return {};
  if (!value.is_integer()) return leaf.Holds(value) ? value : Scalar();
  const Int128 number = value.integer();
  if (leaf.kind == TypeKind::kDecimal) return Scalar::Integer(Rescaled(number, leaf.scale));
  if (leaf.kind == TypeKind::kFloat) return Scalar::Real(static_cast<float>(number));
  if (leaf.kind == TypeKind::kDouble) return Scalar::Real(static_cast<double>(number));
  const bool is_micros = wrapped.kind == Wrapper::kTimeMicros || wrapped.kind == Wrapper::kTimestampMicros;
  if (is_micros ? leaf.kind == TypeKind::kTimestampNs : counts_millis) return Scalar::Integer(number * kThousand);
  return leaf.Holds(value) ? value : Scalar();
}

}  // namespace

std::optional<Field> FieldAt(const Schema& schema, std::string_view path) {
  return FieldIn(schema.columns, Split(path, '.'));
}

const Field& LeafOf(const Field& column) {
  const Field* leaf = &column;
  while (!leaf->is_scalar()) leaf = leaf->children.data();
  return *leaf;
}

Ordering::Ordering(const std::vector<std::string>& fields, const Schema& schema) {
  for (const std::string& path : fields) {
    if (auto column = FieldAt(schema, path)) columns_.push_back(std::move(*column));
  }
}

Rank Ordering::OfRecord(std::span<const Scalar> values) const {
  Rank rank;
  rank.reserve(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) rank.push_back(InJavaOrder(values[i], LeafOf(columns_[i]).kind));
  return rank;
}

bool Ordering::IsDefault(const Rank& rank) const {
  return rank.size() == 1 && rank.front() == InJavaOrder({}, LeafOf(columns_.front()).kind);
}

std::vector<Ordering::Span> Ordering::OfDeletes(const LogBlock& block, const std::vector<DeletedKey>& keys) const {
  // A block holds a time as its writer's schema counts it, where files are read in microseconds.
  std::vector<bool> counts_millis(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!IsClock(LeafOf(columns_[i]).kind)) continue;
    const JsonDocument schema(*block.schema);
    avro::Nodes nodes;
    counts_millis[i] = CountsMillis(*nodes.Compile(schema.root()), columns_[i]);
  }
  const auto span_of = [&](const DeletedKey& key) {
    Span span;
    if (key.ordering.size() != columns_.size()) return span;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Field& leaf = LeafOf(columns_[i]);
      const WrappedValue& wrapped = key.ordering[i];
      const Scalar value = Unwrapped(wrapped, leaf, counts_millis[i]);
      // Hudi lets a delete win that it cannot compare.
      if (value.is_null() && !wrapped.IsDefault()) return Span();
      span.least.push_back(InJavaOrder(value, leaf.kind));
      // It went through a java.sql.Timestamp that was made from milliseconds.
      const bool is_cut =
          wrapped.kind == Wrapper::kTimestampMicros && IsClock(leaf.kind) && wrapped.value.integer() % kThousand == 0;
      span.greatest.push_back(is_cut ? Scalar::Integer(value.integer() + kThousand - 1) : span.least.back());
    }
    return span;
  };
  std::vector<Span> spans;
  spans.reserve(keys.size());
  for (const DeletedKey& key : keys) spans.push_back(span_of(key));
  return spans;
}

}  // namespace lakedex::hudi
