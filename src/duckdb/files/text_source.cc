#include "duckdb/database.h"
#include "duckdb/files/row_source.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/outputs.h"
#include "duckdb/values.h"

namespace lakedex::duck {
namespace {

class TextSource : public RowSource {
 public:
  TextSource(ClientContext& context, const DataFile& file, const std::vector<const Field*>& wanted)
      : context_(context), file_(file), reader_(context, file) {
    reader_.Start();
    // A cast from what this file alone suggests would turn 1.50 into '1.5', and know no date format.
    db::child_list_t<Value> types;
    bool differs = false;
    for (size_t i = 0; i < reader_.names().size(); ++i) {
      LogicalType type = reader_.types()[i];
      for (const Field* field : wanted) {
        const bool as_text = field->kind == TypeKind::kString || type.id() == LogicalTypeId::VARCHAR;
        if (!as_text || !db::StringUtil::CIEquals(field->name, reader_.names()[i]) || type == TypeOf(*field)) continue;
        type = TypeOf(*field);
        differs = true;
      }
      types.emplace_back(Name(reader_.names()[i]), type.ToString());
    }
    if (differs) reader_.Start(WithTypes(file, Value::STRUCT(std::move(types)).ToSQLString()));
    for (size_t i = 0; i < reader_.names().size(); ++i) {
      columns_.push_back(FileColumnOf(reader_.names()[i], reader_.types()[i]));
    }
  }

  bool Next(const std::vector<idx_t>& wanted, DataChunk& chunk) override {
    const auto rows = reader_.Fetch();
    if (!rows) return false;
    if (file_.format == FileFormat::kCsv) WarnOfEmptyRows(*rows);
    for (size_t i = 0; i < wanted.size(); ++i) chunk.data[i].Reference(rows->data[wanted[i]]);
    SetRows(chunk, rows->size());
    return true;
  }

 private:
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

  ReaderOptions WithTypes(const DataFile& file, const std::string& types) {
    if (file.format == FileFormat::kJson || file.access->options.contains("columns")) return {{"columns", types}};
    // Other types could change what is taken for the header.
    ReaderOptions resolved = reader_.Resolved();
    std::erase_if(resolved, [](const auto& option) { return option.first != "header" && option.first != "skip"; });
    resolved["types"] = types;
    return resolved;
  }

  ClientContext& context_;
  DataFile file_;
  TextReader reader_;
};

}  // namespace

std::unique_ptr<RowSource> OpenText(ClientContext& context, const DataFile& file,
                                    const std::vector<const Field*>& wanted) {
  return std::make_unique<TextSource>(context, file, wanted);
}

}  // namespace lakedex::duck
