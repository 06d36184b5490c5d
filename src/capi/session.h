#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "capi/value.h"

namespace lakedex::capi {

using Database = Owned<duckdb_database, duckdb_close>;

// A connection of DuckDB's. The caller's handle and an open stream share it.
class Session {
 public:
  explicit Session(std::shared_ptr<Database> database);

  const std::shared_ptr<Database>& database() const { return database_; }
  // Safe in a signal handler.
  void Cancel();
  void Resume() { cancelled_ = false; }

 private:
  friend class Turn;

  std::shared_ptr<Database> database_;
  // It must outlive the connection.
  std::string thread_error_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
  std::atomic<bool> busy_ = false;
  std::atomic<bool> cancelled_ = false;
};

// The sole use of a session, for one script. DuckDB would let a second one end the first one's rows.
class Turn {
 public:
  using Chunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

  explicit Turn(std::shared_ptr<Session> session);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  // Runs all statements but the last, and starts that one. The result belongs to the turn.
  duckdb_result* Start(const std::string& script, const Members& parameters);
  // The next rows. A null chunk is the end.
  Chunk Fetch();
  void Finish();

 private:
  void Execute(duckdb_extracted_statements statements, idx_t place, const Members& parameters);
  void CheckCancelled() const;

  std::shared_ptr<Session> session_;
  OwnedResult result_;
  bool has_rows_left_ = false;
};

// Runs a script to its end, and drops its rows.
void Run(const std::shared_ptr<Session>& session, const std::string& script, const Members& parameters = {});

// In SQL's quotes: ' for a string, " for a name.
std::string Quoted(std::string_view text, char quote);

}  // namespace lakedex::capi
