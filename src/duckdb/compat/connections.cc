#include "duckdb/compat/connections.h"

namespace lakedex::duck {

#if LAKEDEX_DUCKDB_MAJOR == 1

db::vector<db::unique_ptr<db::SQLStatement>> ParseStatements(ClientContext& context, const std::string& sql) {
  db::Parser parser(context.GetParserOptions());
  parser.ParseQuery(sql);
  return std::move(parser.statements);
}

db::vector<db::unique_ptr<db::ParsedExpression>> ParseExpressions(ClientContext& /*context*/, const std::string& sql) {
  return db::Parser::ParseExpressionList(sql);
}

bool OptimizesPlans(ClientContext& context) {
  return db::ClientConfig::GetConfig(context).enable_optimizer;
}

uint64_t ParseBytes(const std::string& text) {
  return db::DBConfig::ParseMemoryLimit(text);
}

bool MayReuse(const db::HTTPClient& /*client*/, const db::HTTPParams& /*parameters*/) {
  return true;
}

RowStream::RowStream(db::PreparedStatement& statement) {
  db::vector<Value> no_parameters;
  result_ = statement.Execute(no_parameters, true);
}

db::unique_ptr<DataChunk> RowStream::Fetch() {
  return result_->HasError() ? nullptr : result_->Fetch();
}

const db::ErrorData* RowStream::error() const {
  return result_->HasError() ? &result_->GetErrorObject() : nullptr;
}

const Names& ColumnNames(const db::QueryResult& result) {
  return result.names;
}

#else

db::vector<db::unique_ptr<db::SQLStatement>> ParseStatements(ClientContext& context, const std::string& sql) {
  db::Parser parser(context);
  parser.ParseQuery(sql);
  return std::move(parser.statements);
}

db::vector<db::unique_ptr<db::ParsedExpression>> ParseExpressions(ClientContext& context, const std::string& sql) {
  return db::Parser(context).ParseExpressionList(sql);
}

bool OptimizesPlans(ClientContext& context) {
  return db::Settings::Get<db::EnableOptimizerSetting>(context);
}

uint64_t ParseBytes(const std::string& text) {
  return db::DBConfig::ParseMemoryLimitOrMaximum(text);
}

bool MayReuse(const db::HTTPClient& client, const db::HTTPParams& parameters) {
  return client.CanReuse(parameters);
}

RowStream::RowStream(db::PreparedStatement& statement) : result_(statement.Submit()) {
  if (!result_->HasError()) stream_ = std::make_unique<db::QueryResultStream<>>(std::move(result_));
}

db::unique_ptr<DataChunk> RowStream::Fetch() {
  return error() == nullptr ? stream_->Fetch() : nullptr;
}

const db::ErrorData* RowStream::error() const {
  if (!stream_) return &result_->GetErrorObject();
  return stream_->HasError() ? &stream_->GetErrorObject() : nullptr;
}

const Names& ColumnNames(const db::QueryResult& result) {
  return result.GetNames();
}

#endif

}  // namespace lakedex::duck
