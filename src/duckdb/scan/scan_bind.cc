#include "duckdb/scan/scan_bind.h"

#include <array>

#include "duckdb/base/predicates.h"
#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

struct VirtualColumn {
  db::column_t id;
  const char* name;
  LogicalTypeId type;
  Output::Kind kind;
};

// Those of the official iceberg_scan.
const std::array<VirtualColumn, 5>& Virtuals() {
  using Reader = db::MultiFileReader;
  constexpr db::column_t kLastUpdatedColumn = 10'000'000'000'000'000'000U;
  static const std::array<VirtualColumn, 5> kVirtuals = {{
      {Reader::COLUMN_IDENTIFIER_FILENAME, "filename", LogicalTypeId::VARCHAR, Output::Kind::kFileName},
      {Reader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER, "file_row_number", LogicalTypeId::BIGINT, Output::Kind::kPosition},
      {db::COLUMN_IDENTIFIER_ROW_ID, "_row_id", LogicalTypeId::BIGINT, Output::Kind::kRowId},
      {kLastUpdatedColumn, "_last_updated_sequence_number", LogicalTypeId::BIGINT, Output::Kind::kLastUpdatedSequence},
      {db::COLUMN_IDENTIFIER_EMPTY, "", LogicalTypeId::BOOLEAN, Output::Kind::kNothing},
  }};
  return kVirtuals;
}

void ListPaths(const Field& field, const db::vector<db::ColumnIndex>& parts, const FieldPath& path,
               std::vector<FieldPath>& paths) {
  if (field.kind != TypeKind::kStruct || parts.empty()) return paths.push_back(path);
  for (const db::ColumnIndex& part : parts) {
    const Field& child = field.children.at(part.GetPrimaryIndex());
    FieldPath longer = path;
    longer.push_back(child.id);
    ListPaths(child, part.GetChildIndexes(), longer, paths);
  }
}

void Encode(const Condition& condition, std::string& out) {
  const auto put = [&](const Scalar& end, bool is_inclusive) {
    const bool is_lowest = end == Scalar(Scalar::Lowest{});
    PutVarint(out, (is_lowest ? 2 : 0) + (is_inclusive ? 1 : 0));
    if (!is_lowest) end.Encode(out);
  };
  const auto put_term = [&](const Term& term) {
    PutZigzag(out, term.id);
    PutVarint(out, term.path.size());
    for (const int id : term.path) PutZigzag(out, id);
    put(term.entry, false);
    PutVarint(out, term.extractor_number());
  };
  PutVarint(out, condition.clues.size());
  for (const auto& [term, test, values] : condition.clues) {
    put_term(term);
    PutFixed(out, test);
    PutVarint(out, values.size());
    for (const Scalar& value : values) value.Encode(out);
  }
  PutVarint(out, condition.all.size());
  for (const auto& [term, values] : condition.all) {
    put_term(term);
    PutVarint(out, values.ranges().size());
    for (const Range& range : values.ranges()) {
      put(range.low, range.low_inclusive);
      put(range.high, range.high_inclusive);
    }
  }
  PutVarint(out, condition.any.size());
  for (const std::vector<Condition>& alternatives : condition.any) {
    PutVarint(out, alternatives.size());
    for (const Condition& one : alternatives) Encode(one, out);
  }
}

struct BoundColumns {
  db::vector<LogicalType> types;
  Names names;

  size_t MemoryBytes() const { return types.size() * (sizeof(LogicalType) + sizeof(std::string)); }
};

}  // namespace

db::unique_ptr<ScanBind> BindSnapshot(const Io& io, std::shared_ptr<const Snapshot> snapshot,
                                      db::vector<LogicalType>& types, Names& names) {
  const SnapshotInfo& info = snapshot->info();
  const auto columns = io.cache.GetOrLoad<BoundColumns>(info.cache_key, [&] {
    io.cache.AddToFamily<BoundColumns>(info.root, info.cache_key);
    io.cache.AddToFamily<Snapshot>("bound " + info.metadata_path, info.cache_key);
    BoundColumns made;
    for (const Field& column : snapshot->schema().columns) {
      made.types.push_back(TypeOf(column));
      made.names.emplace_back(column.name);
    }
    db::QueryResult::DeduplicateColumns(made.names);
    return made;
  });
  types = columns->types;
  names = columns->names;
  auto bind = db::make_uniq<ScanBind>();
  bind->snapshot = std::move(snapshot);
  return bind;
}

db::virtual_column_map_t VirtualColumns(ClientContext& /*context*/, db::optional_ptr<db::FunctionData> bind) {
  if (bind && bind->Cast<ScanBind>().official) return bind->Cast<ScanBind>().official->columns->virtuals;
  db::virtual_column_map_t columns;
  for (const VirtualColumn& column : Virtuals()) columns.emplace(column.id, db::TableColumn(column.name, column.type));
  return columns;
}

OfficialColumns WithVirtuals(db::virtual_column_map_t virtuals) {
  OfficialColumns columns{std::move(virtuals)};
  for (const auto& [id, column] : columns.virtuals) {
    const auto* own = std::ranges::find(Virtuals(), id, &VirtualColumn::id);
    if (own != Virtuals().end() && own->name == TextOf(column.name)) continue;
    columns.exclusive[id] =
        Concat("The query reads ", Quote(TextOf(column.name)), ", which only DuckDB's reader can give.");
  }
  return columns;
}

db::column_t ScanBind::Resolve(db::column_t column) const {
  return official && column < official->columns->places.size() ? official->columns->places[column] : column;
}

const Field* ScanBind::FieldAt(db::column_t column) const {
  column = Resolve(column);
  const std::vector<Field>& columns = snapshot->schema().columns;
  if (column < columns.size()) return &columns[column];
  return column - kFirstDerivedColumn < derived.size() ? derived[column - kFirstDerivedColumn].get() : nullptr;
}

std::string ScanBind::DisplayedPath(const DataFile& file) const {
  return displayed_prefix && file.name.starts_with("./") ? *displayed_prefix + file.name.substr(2) : file.path;
}

std::optional<std::string> ScanBind::Identity() const {
  if (has_membership_test || !derived.empty()) return std::nullopt;
  std::string identity;
  PutString(identity, snapshot->info().cache_key);
  PutString(identity, displayed_prefix ? "/" + *displayed_prefix : "");
  Encode(condition, identity);
  return identity;
}

std::vector<Output> OutputsOf(const ScanBind& bind, const db::vector<db::ColumnIndex>& columns,
                              const std::function<const TableFilter*(idx_t i)>& filter_of) {
  std::vector<Output> outputs;
  outputs.reserve(columns.size());
  for (idx_t i = 0; i < columns.size(); ++i) {
    const idx_t id = columns[i].GetPrimaryIndex();
    if (const Field* field = bind.FieldAt(id)) {
      outputs.push_back({Output::Kind::kColumn, TypeOf(*field), field, columns[i].GetChildIndexes(), filter_of(i)});
    } else {
      const VirtualColumn& column = *std::ranges::find(Virtuals(), bind.Resolve(id), &VirtualColumn::id);
      outputs.push_back({.kind = column.kind, .type = column.type, .filter = filter_of(i)});
    }
  }
  return outputs;
}

std::vector<Output> OutputsOf(const db::LogicalGet& get) {
  return OutputsOf(get.bind_data->Cast<ScanBind>(), get.GetColumnIds(), [&](idx_t i) { return FilterOn(get, i); });
}

std::shared_ptr<ScanRequest> RequestOf(const ScanBind& bind, const std::vector<Output>& outputs, bool is_running) {
  auto request = std::make_shared<ScanRequest>(ScanRequest{.predicate = bind.condition.all,
                                                           .alternatives = bind.condition.any,
                                                           .clues = bind.condition.clues,
                                                           .ends = bind.ends,
                                                           .stops_early = bind.stops_early,
                                                           .needs_order = bind.needs_order,
                                                           .hashed = bind.hashed});
  for (const Output& output : outputs) {
    // Counting rows from an end is sound only if no other filter drops them.
    bool is_understood = output.filter == nullptr;
    if (output.kind == Output::Kind::kColumn) {
      if (output.field->kind == TypeKind::kStruct && !output.parts.empty()) {
        ListPaths(*output.field, output.parts, {}, request->parts[request->columns.size()]);
      }
      request->columns.push_back(output.field);
      is_understood = is_understood || RestrictByFilter(request->predicate, *output.field, *output.filter);
    } else if (output.kind == Output::Kind::kPosition) {
      request->needs_positions = true;
    } else if (output.kind == Output::Kind::kFileName) {
      request->needs_paths = true;
    } else if (output.kind != Output::Kind::kNothing) {
      request->source_column = std::ranges::find(Virtuals(), output.kind, &VirtualColumn::kind)->name;
    }
    if (!is_understood) request->ends.reset();
  }
  if (!is_running) request->awaited = bind.join_bounds;
  for (const auto& [term, keys, values_for] : bind.join_keys) {
    if (!is_running && keys->is_expected_to_fit()) request->awaited.insert(term);
    std::optional<ValueSet> values = is_running ? keys->Values() : std::nullopt;
    if (values) values = values_for(std::move(*values));
    if (values) Restrict(request->predicate, term, std::move(*values));
  }
  return request;
}

}  // namespace lakedex::duck
