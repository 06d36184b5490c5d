#pragma once

#include "duckdb/compat/api.h"
#include "table/data_file.h"

namespace lakedex::duck {

// Whether lakedex can pass this option of read_csv or read_json on, file by file.
bool IsReaderOption(const std::string& name);
// From a struct such as {delim: ';'}, or null.
ReaderOptions ReaderOptionsOf(const Value* options);

// DuckDB's own reader for one CSV or JSON file, on a connection that has only the user's time zone and network
// settings.
class TextReader {
 public:
  TextReader(ClientContext& context, const DataFile& file);

  // A table function's call on the file, in SQL. These options take the place of the file's of the same names.
  std::string Call(const ReaderOptions& overrides = {}) const;
  // The same on several files, with this one's options.
  std::string CallOnAll(const std::vector<const DataFile*>& files) const;

  // No row is read until Fetch.
  void Start(const std::string& query);
  const std::vector<std::string>& names() const { return names_; }
  const db::vector<LogicalType>& types() const { return statement_->GetTypes(); }
  // Null at the end.
  db::unique_ptr<DataChunk> Fetch();

  // The options, with what the CSV reader detected in place of what it was told. It ends the fetching of rows.
  ReaderOptions Resolved();

  // For a reader that was started on Call(): keeps what was detected of a CSV file, since that takes longer than
  // reading many a file.
  void RememberDetected(const ReaderOptions& resolved) const;
  // A call that gives the same as Call(), and detects nothing. Nothing if none was kept.
  std::optional<std::string> CallAsDetected() const;

 private:
  std::string DetectionKey() const;
  std::string CallOf(std::string_view function, const std::string& paths, ReaderOptions options) const;
  [[noreturn]] void FailWith(const db::ErrorData& error) const;

  db::Connection connection_;
  DataFile file_;
  db::unique_ptr<db::PreparedStatement> statement_;
  std::vector<std::string> names_;
  std::unique_ptr<RowStream> rows_;
};

// The SQL of a constant. Value::ToSQLString leaves the quotes within a struct's names as they are.
std::string OptionLiteral(const Value& value);

}  // namespace lakedex::duck
