#include "capi/session.h"

#include "capi/failure.h"
#include "capi/thread_error.h"

namespace lakedex::capi {
namespace {

void Bind(duckdb_prepared_statement statement, const Members& parameters) {
  if (duckdb_nparams(statement) != parameters.size()) {
    throw Failure(LAKEDEX_USAGE, "The statement has ", Count(duckdb_nparams(statement), "parameter"),
                  ", and was given ", Count(parameters.size(), "value"), ".");
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto& [name, value] = parameters[i];
    idx_t number = i + 1;
    if (!name.empty() && duckdb_bind_parameter_index(statement, &number, name.c_str()) != DuckDBSuccess) {
      throw Failure(LAKEDEX_USAGE, "The statement has no parameter ", Quote("$" + name), ".");
    }
    if (duckdb_bind_value(statement, number, value.get()) != DuckDBSuccess) {
      throw FailureOfDuckDB(duckdb_prepare_error(statement));
    }
  }
}

}  // namespace

Session::Session(std::shared_ptr<Database> database) : database_(std::move(database)) {
  if (duckdb_connect(database_->get(), connection_.address()) != DuckDBSuccess) throw FailureOfDuckDB(nullptr);
}

void Session::Cancel() {
  cancelled_ = true;
  duckdb_interrupt(connection_.get());
}

Turn::Turn(std::shared_ptr<Session> session) : session_(std::move(session)) {
  if (session_->busy_.exchange(true)) {
    throw Failure(LAKEDEX_USAGE,
                  "The connection is busy with another call, or with a query whose rows are still open. Read them to "
                  "the end or release them, or use a second connection.");
  }
}

Turn::~Turn() {
  duckdb_destroy_result(result_.address());
  // DuckDB keeps an abandoned query's threads, memory and transaction until the next script, be it an empty one.
  if (has_rows_left_) duckdb_query(session_->connection_.get(), "", nullptr);
  session_->busy_ = false;
}

duckdb_result* Turn::Start(const std::string& script, const Members& parameters) {
  Owned<duckdb_extracted_statements, duckdb_destroy_extracted> statements;
  const idx_t count = duckdb_extract_statements(session_->connection_.get(), script.c_str(), statements.address());
  if (const char* error = duckdb_extract_statements_error(statements.get())) throw FailureOfDuckDB(error);
  if (count == 0) throw Failure(LAKEDEX_USAGE, "The SQL text has no statement.");
  for (idx_t place = 0; place + 1 < count; ++place) {
    Execute(statements.get(), place, {});
    Finish();
  }
  Execute(statements.get(), count - 1, parameters);
  return result_.address();
}

Turn::Chunk Turn::Fetch() {
  // Only a query can be left half done. Any other statement has taken effect by now.
  if (duckdb_result_is_streaming(result_.get())) CheckCancelled();
  Chunk chunk(duckdb_fetch_chunk(result_.get()));
  has_rows_left_ = chunk.get() != nullptr;
  const char* error = duckdb_result_error(result_.address());
  if (error == nullptr) return chunk;
  const bool hides_cause =
      duckdb_result_error_type(result_.address()) == DUCKDB_ERROR_INTERRUPT && !session_->thread_error_.empty();
  throw FailureOfDuckDB(hides_cause ? session_->thread_error_.c_str() : error);
}

void Turn::Finish() {
  while (Fetch().get() != nullptr) {
  }
}

// DuckDB forgets an interrupt whenever it prepares or starts a statement, so each step checks for one anew.
void Turn::Execute(duckdb_extracted_statements statements, idx_t place, const Members& parameters) {
  CheckCancelled();
  Owned<duckdb_prepared_statement, duckdb_destroy_prepare> statement;
  if (duckdb_prepare_extracted_statement(session_->connection_.get(), statements, place, statement.address()) !=
      DuckDBSuccess) {
    throw FailureOfDuckDB(duckdb_prepare_error(statement.get()));
  }
  Bind(statement.get(), parameters);
  CheckCancelled();
  Owned<duckdb_pending_result, duckdb_destroy_pending> pending;
  if (duckdb_pending_prepared_streaming(statement.get(), pending.address()) != DuckDBSuccess) {
    throw FailureOfDuckDB(duckdb_pending_error(pending.get()));
  }
  has_rows_left_ = true;
  if (session_->cancelled_) duckdb_interrupt(session_->connection_.get());
  duckdb_destroy_result(result_.address());
  if (duckdb_execute_pending(pending.get(), result_.address()) != DuckDBSuccess) {
    throw FailureOfDuckDB(duckdb_result_error(result_.address()));
  }
  session_->thread_error_.clear();
  if (duckdb_result_is_streaming(result_.get())) KeepThreadError(session_->connection_.get(), session_->thread_error_);
}

void Turn::CheckCancelled() const {
  if (session_->cancelled_) throw Cancellation();
}

void Run(const std::shared_ptr<Session>& session, const std::string& script, const Members& parameters) {
  Turn turn(session);
  turn.Start(script, parameters);
  turn.Finish();
}

std::string Quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char letter : text) quoted.append(letter == quote ? 2 : 1, letter);
  return quoted + quote;
}

}  // namespace lakedex::capi
