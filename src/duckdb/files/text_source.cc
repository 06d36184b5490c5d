#include "duckdb/base/database.h"
#include "duckdb/base/outputs.h"
#include "duckdb/base/values.h"
#include "duckdb/files/casts.h"
#include "duckdb/files/row_source.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/files/untidy_csv.h"

namespace lakedex::duck {
namespace {

class TextSource : public RowSource {
 public:
  TextSource(ClientContext& context, const DataFile& file, const std::vector<const Field*>& wanted)
      : context_(context), given_(file.access), file_(AsTolerated(context, file)) {
    for (const Field* field : wanted) wanted_.emplace(field->name, *field);
    Tolerating([&] { Start(); });
    for (size_t i = 0; i < reader_->names().size(); ++i) {
      columns_.push_back(FileColumnOf(reader_->names()[i], reader_->types()[i]));
    }
  }

  bool Next(const std::vector<idx_t>& wanted, DataChunk& chunk) override {
    db::unique_ptr<DataChunk> rows;
    Tolerating([&] { rows = FetchNew(); });
    if (!rows) return false;
    if (file_.format == FileFormat::kCsv) WarnOfEmptyRows(*rows);
    for (size_t i = 0; i < wanted.size(); ++i) chunk.data[i].Reference(rows->data[wanted[i]]);
    SetRows(chunk, rows->size());
    return true;
  }

 private:
  // An untidy line may lie past what was sampled.
  void Tolerating(const std::function<void()>& read) {
    try {
      return read();
    } catch (const Error& error) {
      auto tolerated = error.kind() == ErrorKind::kUsage ? TolerateUntidyLines(context_, file_) : std::nullopt;
      if (!tolerated) throw;
      file_ = std::move(*tolerated);
      Start();
      if (!columns_.empty() &&
          !std::ranges::equal(reader_->types(), columns_, {}, {}, &db::MultiFileColumnDefinition::type))
        throw;
    }
    read();
  }

  // The type to parse a column as. A cast from what this file alone suggests would turn 1.50 into '1.5'.
  LogicalType TypeToParse(const std::string& name, const LogicalType& detected) const {
    const auto wanted = wanted_.find(name);
    if (wanted == wanted_.end()) return detected;
    const Field& column = wanted->second;
    if (column.kind == TypeKind::kString) return TypeOf(column);
    const bool is_numeric = std::ranges::all_of(TypeChanges(FieldOf(name, detected), column), &TypeChange::is_numeric);
    // Only the detection knows the format of dates.
    const bool has_dates = HasKind(column, {TypeKind::kDate, TypeKind::kTimestamp});
    if (file_.format == FileFormat::kJson) return has_dates && is_numeric ? detected : TypeOf(column);
    // A value that does not fit must fail in the cast, and not be skipped with the lines of spaces.
    const bool is_tolerated = file_.access != given_;
    return is_numeric || (detected.id() == LogicalTypeId::VARCHAR && !is_tolerated) ? TypeOf(column) : detected;
  }

  void Start() {
    reader_.emplace(context_, file_);
    fetched_ = 0;
    reader_->Start("FROM " +
                   (file_.access == given_ ? reader_->CallAsDetected() : std::nullopt).value_or(reader_->Call()));
    db::child_list_t<Value> types;
    std::vector<std::string> with_dates;
    bool differs = false;
    for (size_t i = 0; i < reader_->names().size(); ++i) {
      const std::string& name = reader_->names()[i];
      const LogicalType& detected = reader_->types()[i];
      const LogicalType type = TypeToParse(name, detected);
      differs = differs || type != detected;
      const bool has_dates = type == detected && HasKind(FieldOf(name, type), {TypeKind::kDate, TypeKind::kTimestamp});
      if (has_dates && file_.format == FileFormat::kJson)
        with_dates.push_back(db::KeywordHelper::WriteQuoted(name, '"'));
      types.emplace_back(Name(name), has_dates && file_.format == FileFormat::kJson ? "JSON" : type.ToString());
    }
    if (!differs) return;
    const std::string typed = reader_->Call(WithTypes(OptionLiteral(Value::STRUCT(std::move(types)))));
    if (with_dates.empty()) return reader_->Start("FROM " + typed);
    // Once it is given types, the JSON reader knows only ISO dates.
    for (std::string& name : with_dates) name = Concat("detected.", name, " AS ", name);
    reader_->Start(Concat("SELECT typed.* REPLACE (", Join(with_dates, ", "), ") FROM ", typed,
                          " typed POSITIONAL JOIN ", reader_->Call(), " detected"));
  }

  // After a new start, it skips the rows that were handed on before.
  db::unique_ptr<DataChunk> FetchNew() {
    while (auto rows = reader_->Fetch()) {
      const uint64_t first = std::exchange(fetched_, fetched_ + rows->size());
      if (fetched_ <= handed_on_) continue;
      if (first < handed_on_) {
        Survivors survivors(rows->size());
        survivors.KeepIf([&](idx_t row) { return first + row >= handed_on_; });
        survivors.ApplyTo(*rows);
      }
      handed_on_ = fetched_;
      return rows;
    }
    return nullptr;
  }

  // They stay, since DuckDB's own reader keeps them.
  void WarnOfEmptyRows(DataChunk& rows) {
    Survivors empty(rows.size());
    for (Vector& column : rows.data) {
      if (!db::VectorOperations::HasNull(column, rows.size())) return;
      column.Flatten(rows.size());
      empty.KeepIf([&](idx_t row) { return FlatVector::IsNull(column, row); });
    }
    if (empty.count() == 0 || rows.ColumnCount() == 1) return;
    Database::Of(context_)->WarnOnce(
        *context_.db, "empty rows " + file_.path,
        Concat(
            Quote(file_.path),
            " has empty rows, with only separators. Each is read as a row of NULLs. Remove them, or filter them out."));
  }

  ReaderOptions WithTypes(const std::string& types) {
    if (file_.format == FileFormat::kJson || file_.access->options.contains("columns")) return {{"columns", types}};
    // Other types could change what is taken for the header.
    ReaderOptions resolved = reader_->Resolved();
    std::erase_if(resolved, [](const auto& option) { return option.first != "header" && option.first != "skip"; });
    resolved["types"] = types;
    return resolved;
  }

  ClientContext& context_;
  std::shared_ptr<const FileAccess> given_;
  DataFile file_;
  db::case_insensitive_map_t<Field> wanted_;
  std::optional<TextReader> reader_;
  // Rows, of this reader and of all.
  uint64_t fetched_ = 0;
  uint64_t handed_on_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> OpenText(ClientContext& context, const DataFile& file,
                                    const std::vector<const Field*>& wanted) {
  return std::make_unique<TextSource>(context, file, wanted);
}

}  // namespace lakedex::duck
