#include "capi/exact.h"

#include <algorithm>
#include <cstring>

#include "capi/failure.h"
#include "capi/value.h"

namespace lakedex::capi {
namespace {

// The C interface does not give the option arrow_lossless_conversion, only its effect.
bool IsLossless(duckdb_arrow_options options) {
  OwnedType type(duckdb_create_logical_type(DUCKDB_TYPE_TIME_TZ));
  const char* name = "probe";
  ArrowSchema schema{};
  const Owned<duckdb_error_data, duckdb_destroy_error_data> error(
      duckdb_to_arrow_schema(options, type.address(), &name, 1, &schema));
  if (error.get() != nullptr) throw FailureOfDuckDB(duckdb_error_data_message(error.get()));
  const bool is_lossless = std::string_view(schema.children[0]->format) != "ttu";
  schema.release(&schema);
  return is_lossless;
}

bool IsList(duckdb_type id) {
  return id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP;
}

// As its vectors have them: a map's child is a struct, and a union's first is its tag.
std::vector<OwnedType> ChildTypes(duckdb_logical_type type) {
  std::vector<OwnedType> children;
  const duckdb_type id = duckdb_get_type_id(type);
  if (IsList(id)) children.emplace_back(duckdb_list_type_child_type(type));
  if (id == DUCKDB_TYPE_ARRAY) children.emplace_back(duckdb_array_type_child_type(type));
  for (idx_t i = 0; (id == DUCKDB_TYPE_STRUCT || id == DUCKDB_TYPE_UNION) && i < duckdb_struct_type_child_count(type);
       ++i) {
    children.emplace_back(duckdb_struct_type_child_type(type, i));
  }
  return children;
}

duckdb_logical_type WithChildTypes(duckdb_logical_type type, std::vector<duckdb_logical_type> children) {
  const duckdb_type id = duckdb_get_type_id(type);
  if (id == DUCKDB_TYPE_LIST) return duckdb_create_list_type(children[0]);
  if (id == DUCKDB_TYPE_ARRAY) return duckdb_create_array_type(children[0], duckdb_array_type_array_size(type));
  if (id == DUCKDB_TYPE_MAP) {
    const std::vector<OwnedType> entry = ChildTypes(children[0]);
    return duckdb_create_map_type(entry[0].get(), entry[1].get());
  }
  std::vector<OwnedText> texts;
  std::vector<const char*> names(children.size());
  for (idx_t i = 0; i < names.size(); ++i) names[i] = texts.emplace_back(duckdb_struct_type_child_name(type, i)).get();
  if (id == DUCKDB_TYPE_UNION) return duckdb_create_union_type(&children[1], &names[1], names.size() - 1);
  return duckdb_create_struct_type(children.data(), names.data(), names.size());
}

duckdb_vector ChildOf(duckdb_type id, duckdb_vector vector, idx_t place) {
  if (IsList(id)) return duckdb_list_vector_get_child(vector);
  if (id == DUCKDB_TYPE_ARRAY) return duckdb_array_vector_get_child(vector);
  return duckdb_struct_vector_get_child(vector, place);
}

// How many rows of its children stand for one of its own, unless it is a list.
idx_t WidthOf(duckdb_logical_type type) {
  return duckdb_get_type_id(type) == DUCKDB_TYPE_ARRAY ? duckdb_array_type_array_size(type) : 1;
}

template <typename T>
const T& At(duckdb_vector vector, idx_t row) {
  return static_cast<const T*>(duckdb_vector_get_data(vector))[row];
}

// Arrow gets a signed number of 128 bits, and an interval's time in nanoseconds.
void RequireInRange(duckdb_type id, duckdb_vector vector, idx_t row) {
  if (id == DUCKDB_TYPE_UHUGEINT && At<duckdb_uhugeint>(vector, row).upper > INT64_MAX) {
    throw Failure(LAKEDEX_UNSUPPORTED, "A UHUGEINT is too large for Arrow's decimal. Cast it to VARCHAR in the query.");
  }
  if (int64_t nanos = 0;
      id == DUCKDB_TYPE_INTERVAL && __builtin_mul_overflow(At<duckdb_interval>(vector, row).micros, 1000, &nanos)) {
    throw Failure(LAKEDEX_UNSUPPORTED, "An INTERVAL has too many hours for Arrow. Cast it to VARCHAR in the query.");
  }
}

}  // namespace

ExactExport::ExactExport(duckdb_result* result, duckdb_arrow_options options) {
  const bool is_lossless = IsLossless(options);
  for (idx_t column = 0; column < duckdb_column_count(result); ++column) {
    columns_.push_back(Plan(OwnedType(duckdb_column_logical_type(result, column)), is_lossless));
  }
}

ExactExport::Type ExactExport::Plan(OwnedType type, bool is_lossless) {
  const duckdb_type id = duckdb_get_type_id(type.get());
  if (id == DUCKDB_TYPE_TIME_TZ && !is_lossless) {
    return {id, OwnedType(duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR)), true};
  }
  std::vector<Type> children;
  std::vector<duckdb_logical_type> exported;
  for (OwnedType& child : ChildTypes(type.get())) {
    exported.push_back(children.emplace_back(Plan(std::move(child), is_lossless)).exported.get());
  }
  const bool is_converted = std::ranges::any_of(children, &Type::is_converted);
  const bool is_checked = id == DUCKDB_TYPE_INTERVAL || (id == DUCKDB_TYPE_UHUGEINT && !is_lossless) ||
                          std::ranges::any_of(children, &Type::is_checked);
  return {id, is_converted ? OwnedType(WithChildTypes(type.get(), exported)) : std::move(type), is_converted,
          is_checked, std::move(children)};
}

std::vector<duckdb_logical_type> ExactExport::types() const {
  std::vector<duckdb_logical_type> types(columns_.size());
  std::ranges::transform(columns_, types.begin(), [](const Type& column) { return column.exported.get(); });
  return types;
}

ExactExport::Chunk ExactExport::Prepare(Chunk chunk) const {
  const idx_t rows = duckdb_data_chunk_get_size(chunk.get());
  const bool converts = std::ranges::any_of(columns_, &Type::is_converted);
  Chunk converted(converts ? duckdb_create_data_chunk(types().data(), columns_.size()) : nullptr);
  if (converts) duckdb_data_chunk_set_size(converted.get(), rows);
  for (idx_t i = 0; i < columns_.size(); ++i) {
    duckdb_vector from = duckdb_data_chunk_get_vector(chunk.get(), i);
    duckdb_vector to = converts ? duckdb_data_chunk_get_vector(converted.get(), i) : nullptr;
    if (converts) Mirror(columns_[i], from, to, rows);
    Visit(columns_[i], from, to, 0, rows);
  }
  return converts ? std::move(converted) : std::move(chunk);
}

void ExactExport::Mirror(const Type& type, duckdb_vector from, duckdb_vector to, idx_t count) {
  if (!type.is_converted) return duckdb_vector_reference_vector(to, from);
  duckdb_vector_ensure_validity_writable(to);
  for (idx_t row = 0; row < count; ++row) {
    // A text is NULL until Visit sets it, which it does not below a parent that is NULL.
    const bool is_valid = !type.children.empty() && duckdb_validity_row_is_valid(duckdb_vector_get_validity(from), row);
    duckdb_validity_set_row_validity(duckdb_vector_get_validity(to), row, is_valid);
  }
  const idx_t inner = IsList(type.id) ? duckdb_list_vector_get_size(from) : count * WidthOf(type.exported.get());
  if (IsList(type.id)) {
    std::memcpy(duckdb_vector_get_data(to), duckdb_vector_get_data(from), count * sizeof(duckdb_list_entry));
    duckdb_list_vector_reserve(to, inner);
    duckdb_list_vector_set_size(to, inner);
  }
  for (idx_t i = 0; i < type.children.size(); ++i) {
    Mirror(type.children[i], ChildOf(type.id, from, i), ChildOf(type.id, to, i), inner);
  }
}

void ExactExport::Visit(const Type& type, duckdb_vector from, duckdb_vector to, idx_t first, idx_t end) {
  if (!type.is_converted && !type.is_checked) return;
  const idx_t width = WidthOf(type.exported.get());
  for (idx_t row = first; row < end; ++row) {
    if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(from), row)) continue;
    RequireInRange(type.id, from, row);
    if (type.id == DUCKDB_TYPE_TIME_TZ) {
      const Value time(duckdb_create_time_tz_value(At<duckdb_time_tz>(from, row)));
      duckdb_validity_set_row_valid(duckdb_vector_get_validity(to), row);
      duckdb_vector_assign_string_element(to, row, OwnedText(duckdb_get_varchar(time.get())).get());
    }
    const auto inner = IsList(type.id) ? At<duckdb_list_entry>(from, row) : duckdb_list_entry{row * width, width};
    for (idx_t i = 0; i < type.children.size(); ++i) {
      const Type& child = type.children[i];
      Visit(child, ChildOf(type.id, from, i), child.is_converted ? ChildOf(type.id, to, i) : nullptr, inner.offset,
            inner.offset + inner.length);
    }
  }
}

}  // namespace lakedex::capi
