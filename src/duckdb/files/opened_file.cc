#include "duckdb/files/opened_file.h"

#include <algorithm>
#include <utility>

#include "duckdb/base/derive.h"
#include "duckdb/base/values.h"
#include "duckdb/files/cached_files.h"
#include "duckdb/stores/store_file_system.h"

namespace lakedex::duck {
namespace {

// Iceberg's reserved fields for row lineage.
constexpr int kRowIdField = 2147483540;
constexpr int kLastUpdatedSequenceField = 2147483539;

class PositionFilter : public db::DeleteFilter {
 public:
  PositionFilter(std::shared_ptr<const Bitmap> deleted, std::shared_ptr<const Bitmap> only)
      : deleted_(std::move(deleted)), only_(std::move(only)) {}

  idx_t Filter(db::row_t start, idx_t count, SelectionVector& rows) override {
    const auto first = static_cast<uint64_t>(start);
    if (only_ && only_->CountIn(first, first + count) == 0) return 0;
    if (!only_ && deleted_->CountIn(first, first + count) == 0) return count;
    std::vector<uint8_t> keeps(count, only_ ? 0 : 1);
    if (only_) only_->ForEachIn(first, first + count, [&](uint64_t position) { keeps[position - first] = 1; });
    if (deleted_) deleted_->ForEachIn(first, first + count, [&](uint64_t position) { keeps[position - first] = 0; });
    rows.Initialize(STANDARD_VECTOR_SIZE);
    idx_t kept = 0;
    for (idx_t row = 0; row < count; ++row) {
      rows.set_index(kept, row);
      kept += keeps[row];
    }
    return kept;
  }

 private:
  std::shared_ptr<const Bitmap> deleted_;
  std::shared_ptr<const Bitmap> only_;
};

// A struct without parts stands for all of them.
void AddParts(const db::ColumnIndex& more, db::ColumnIndex& column) {
  db::vector<db::ColumnIndex>& parts = column.GetChildIndexesMutable();
  if (!more.HasChildren()) parts.clear();
  if (parts.empty()) return;
  for (const db::ColumnIndex& part : more.GetChildIndexes()) {
    const auto known = std::ranges::find(parts, part.GetPrimaryIndex(), &db::ColumnIndex::GetPrimaryIndex);
    known == parts.end() ? parts.push_back(part) : AddParts(part, *known);
  }
}

std::unique_ptr<ParquetFile> OpenParquet(ClientContext& context, Store& store, const FileRead& read,
                                         std::string& content) {
  const DataFile& file = *read.file;
  const bool is_part = file.access && file.access->content;
  if (is_part) content = file.access->content(store);
  const std::string& in_memory = read.fetched ? read.fetched->excerpt.value() : content;
  const db::OpenFileInfo readable =
      is_part || read.fetched ? ReadableFrom(in_memory, file) : ReadableThrough(store, file);
  NoteOpening(context, file, readable.path);
  return std::make_unique<ParquetFile>(context, readable);
}

}  // namespace

bool HasDoubtfulBounds(const ParquetFile& file, idx_t column) {
  const db::ParquetColumnSchema& schema = file.SchemaOf(column);
  if (schema.type.id() != LogicalTypeId::DECIMAL) return false;
  return std::ranges::any_of(file.footer().row_groups, [&](const duckdb_parquet::RowGroup& group) {
    const auto& present = group.columns.at(schema.column_index).meta_data.statistics.__isset;
    return present.min && !present.min_value;
  });
}

OpenedFile::OpenedFile(ClientContext& context, Store& store, FileRead read, const std::vector<Output>& outputs,
                       MissingColumnPolicy on_missing)
    : context_(context), read_(std::move(read)) {
  const DataFile& file = *read_.file;
  if (!Value::StringIsValid(file.path)) Fail(ErrorKind::kCorrupt, "its path is not UTF-8");
  if (file.format == FileFormat::kParquet) {
    parquet_ = OpenParquet(context, store, read_, content_);
  } else {
    std::vector<const Field*> fields;
    for (const Output& output : outputs) {
      if (output.kind == Output::Kind::kColumn) fields.push_back(&output.field->stored());
    }
    rows_ = OpenRows(context, store, file, fields);
  }
  const auto has_id = [](const db::MultiFileColumnDefinition& column) { return !column.identifier.IsNull(); };
  if (on_missing == MissingColumnPolicy::kFillIfIdentified && std::ranges::none_of(columns(), has_id)) {
    Fail(ErrorKind::kUnsupported, Quote(read_.file->path),
         " has no field ids, and the table has no name mapping. Set the table's property ",
         "schema.name-mapping.default.");
  }
  for (const Output& output : outputs) {
    using Kind = Output::Kind;
    Source& source = sources_.emplace_back();
    if (output.kind == Kind::kColumn) source = Want(*output.field, on_missing, output.parts);
    if (output.kind == Kind::kRowId) source = Want({.id = kRowIdField}, MissingColumnPolicy::kFill);
    if (output.kind == Kind::kLastUpdatedSequence)
      source = Want({.id = kLastUpdatedSequenceField}, MissingColumnPolicy::kFill);
    if (output.kind == Kind::kColumn) PushDown(output, source);
    needs_positions_ = needs_positions_ || output.kind == Kind::kPosition || output.kind == Kind::kRowId;
  }
  for (const auto& deletes : read_.deletes.equality) {
    auto& sources = equality_sources_.emplace_back();
    for (const Field& column : deletes->columns) sources.push_back(Want(column, MissingColumnPolicy::kFill));
  }
  if (rows_) {
    position_input_ = raw_types_.size();
    raw_types_.emplace_back(LogicalType::BIGINT);
    return;
  }
  if (needs_positions_ || raw_types_.empty()) {
    parquet_->reader().AddVirtualColumn(db::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    position_input_ = Input(db::ColumnIndex(parquet_->reader().columns.size()), LogicalType::BIGINT);
  }
  if (read_.deletes.positions || read_.only) {
    parquet_->reader().deletion_filter = db::make_uniq<PositionFilter>(read_.deletes.positions, read_.only);
  }
}

bool OpenedFile::NextRows(DataChunk& raw) const {
  raw.Reset();
  if (!rows_->Next(wanted_, raw)) return false;
  const uint64_t first = std::exchange(next_position_, next_position_ + raw.size());
  raw.data[position_input_].Sequence(static_cast<int64_t>(first), 1, raw.size());
  raw.data[position_input_].Flatten(raw.size());
  if (!read_.deletes.positions && !read_.only) return true;
  Survivors survivors(raw.size());
  survivors.KeepIf([&](idx_t row) {
    return (!read_.only || read_.only->Contains(first + row)) &&
           (!read_.deletes.positions || !read_.deletes.positions->Contains(first + row));
  });
  survivors.ApplyTo(raw);
  return true;
}

void OpenedFile::RestorePositions(DataChunk& raw) const {
  if (!read_.fetched || !needs_positions_) return;
  const ScalarReader places(raw.data[position_input_], raw.size());
  Vector positions(LogicalType::BIGINT);
  for (idx_t row = 0; row < raw.size(); ++row) {
    MutableData<int64_t>(positions)[row] = static_cast<int64_t>(read_.fetched->positions.at(places.At(row).integer()));
  }
  SetSize(positions, raw.size());
  raw.data[position_input_].Reference(positions);
}

void OpenedFile::Source::Apply(DataChunk& raw, Vector& result) const {
  Vector* stored = input ? &raw.data[*input] : nullptr;
  if (!derivation) return mapping.value().Apply(stored, raw.size(), result);
  Vector source(TypeOf(derivation->source), nullptr);
  mapping.value().Apply(stored, raw.size(), source);
  Derive(derivation->term, derivation->source, source, raw.size(), result);
}

OpenedFile::Source OpenedFile::Want(const Field& field, MissingColumnPolicy on_missing,
                                    const db::vector<db::ColumnIndex>& parts) {
  Source source{ColumnMapping(*read_.file, field.stored(), columns(), field.stored().cast.empty() ? nullptr : &context_,
                              last_found_),
                std::nullopt, false, field.derivation};
  if (const auto place = source.mapping->source(); kTakesTextAsItsBytes && place &&
                                                   field.stored().kind == TypeKind::kBinary &&
                                                   columns()[*place].type.id() == LogicalTypeId::VARCHAR) {
    source.mapping.emplace(*read_.file, field.stored(), columns(), nullptr, *place);
  }
  const std::optional<idx_t> column = source.mapping->source();
  if (!column && on_missing == MissingColumnPolicy::kRefuse) {
    Fail(ErrorKind::kCorrupt, "it lacks the column ", Quote(field.name), " (field id ", field.id, ")");
  }
  if (!column) return source;
  last_found_ = *column;
  const bool takes_parts = field.kind == TypeKind::kStruct && source.mapping->is_identity();
  source.input =
      Input(takes_parts ? db::ColumnIndex(*column, parts) : source.mapping->UsedParts(), columns()[*column].type);
  return source;
}

idx_t OpenedFile::Input(const db::ColumnIndex& column, const LogicalType& type) {
  const auto [known, added] = inputs_.try_emplace(column.GetPrimaryIndex(), raw_types_.size());
  if (added) raw_types_.push_back(type);
  if (rows_) {
    if (added) wanted_.push_back(column.GetPrimaryIndex());
  } else if (added) {
    parquet_->reader().column_ids.emplace_back(column.GetPrimaryIndex());
    parquet_->reader().column_indexes.push_back(column);
  } else {
    AddParts(column, parquet_->reader().column_indexes[known->second]);
  }
  return known->second;
}

void OpenedFile::PushDown(const Output& output, Source& source) {
  if (rows_ || !source.input || !source.mapping || !source.mapping->is_identity() || source.derivation) return;
  const db::ColumnIndex& column = parquet_->reader().column_indexes[*source.input];
  if (output.filter == nullptr || HasDoubtfulBounds(*parquet_, column.GetPrimaryIndex())) return;
  // An expression can fail, so it must not see rows that an equality delete removes later.
  if (!read_.deletes.equality.empty() && HasExpression(*output.filter)) return;
  auto& filters = parquet_->reader().filters;
  if (!filters) filters = db::make_uniq<db::TableFilterSet>();
  PutFilter(*filters, *source.input, *output.filter);
  source.is_filtered = true;
}

db::vector<idx_t> OpenedFile::RowGroups(size_t slice, size_t slices) const {
  const auto& groups = parquet_->footer().row_groups;
  uint64_t total = 0;
  for (const auto& group : groups) total += group.num_rows;
  db::vector<idx_t> wanted;
  uint64_t first = 0;
  for (idx_t i = 0; i < groups.size(); first += groups[i++].num_rows) {
    if (groups[i].num_rows <= 0 || first * slices / total != slice) continue;
    if (!read_.only || read_.only->CountIn(first, first + groups[i].num_rows) > 0) wanted.push_back(i);
  }
  return wanted;
}

uint64_t OpenedFile::StoredBytes(idx_t row_group) const {
  const auto& chunks = parquet_->footer().row_groups[row_group].columns;
  uint64_t bytes = 0;
  const std::function<void(const db::ParquetColumnSchema&, const db::ColumnIndex&)> add =
      [&](const db::ParquetColumnSchema& column, const db::ColumnIndex& wanted) {
        for (const db::ColumnIndex& part : wanted.GetChildIndexes()) add(column.children[part.GetPrimaryIndex()], part);
        if (wanted.HasChildren()) return;
        for (const auto& child : column.children) add(child, wanted);
        const bool is_stored =
            column.children.empty() && column.schema_type != db::ParquetColumnSchemaType::FILE_ROW_NUMBER;
        if (is_stored && column.column_index < chunks.size()) {
          bytes += chunks[column.column_index].meta_data.total_compressed_size;
        }
      };
  for (const auto& [column, input] : inputs_) add(parquet_->SchemaOf(column), parquet_->reader().column_indexes[input]);
  return bytes;
}

}  // namespace lakedex::duck
