#pragma once

#include "duckdb/compat/names.h"

// Connections, statements and their results.

namespace lakedex::duck {

inline bool IsInterrupted(const ClientContext& context) {
#if LAKEDEX_DUCKDB_MAJOR == 1
  return context.interrupted;
#else
  return context.IsInterrupted();
#endif
}

db::vector<db::unique_ptr<db::SQLStatement>> ParseStatements(ClientContext& context, const std::string& sql);
db::vector<db::unique_ptr<db::ParsedExpression>> ParseExpressions(ClientContext& context, const std::string& sql);
bool OptimizesPlans(ClientContext& context);
// As memory_limit takes them.
uint64_t ParseBytes(const std::string& text);
// Whether an HTTP client that has served a request can take another.
bool MayReuse(const db::HTTPClient& client, const db::HTTPParams& parameters);

// The rows of a statement without parameters, which runs as they are fetched.
class RowStream {
 public:
  explicit RowStream(db::PreparedStatement& statement);

  // Null at the end, or after an error.
  db::unique_ptr<DataChunk> Fetch();
  // Null if there was none.
  const db::ErrorData* error() const;

 private:
  db::unique_ptr<db::QueryResult> result_;
#if LAKEDEX_DUCKDB_MAJOR > 1
  std::unique_ptr<db::QueryResultStream<>> stream_;
#endif
};

const Names& ColumnNames(const db::QueryResult& result);

}  // namespace lakedex::duck
