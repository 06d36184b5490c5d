#pragma once

#include "duckdb/api.h"
#include "table/data_file.h"

namespace lakedex::duck {

// Whether lakedex can pass this option of read_csv or read_json on, file by file.
bool IsReaderOption(const std::string& name);
// From a struct such as {delim: ';'}, or null.
ReaderOptions ReaderOptionsOf(const Value* options);

// DuckDB's own reader for one CSV or JSON file, on a connection whose settings are the same for every user.
class TextReader {
 public:
  TextReader(ClientContext& context, const DataFile& file);

  // No row is read until Fetch. These take the place of the file's options of the same names.
  void Start(const ReaderOptions& overrides = {});
  const std::vector<std::string>& names() const { return names_; }
  const db::vector<LogicalType>& types() const { return statement_->GetTypes(); }
  // Null at the end.
  db::unique_ptr<DataChunk> Fetch();

  // The options, with what the CSV reader detected in place of what it was told. It ends the fetching of rows.
  ReaderOptions Resolved();

 private:
  std::string Call(std::string_view function, ReaderOptions options) const;
  [[noreturn]] void FailWith(const db::ErrorData& error) const;

  db::Connection connection_;
  DataFile file_;
  db::unique_ptr<db::PreparedStatement> statement_;
  std::vector<std::string> names_;
  std::unique_ptr<RowStream> rows_;
};

}  // namespace lakedex::duck
