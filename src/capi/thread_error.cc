// The only part of the library that needs more than DuckDB's C interface.

#include "capi/thread_error.h"

#include <duckdb/execution/executor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/parallel/event.hpp>

namespace lakedex::capi {
namespace {

// It is never scheduled. An executor destroys its events when its tasks have ended, and still has their errors then.
class ErrorKeeper : public duckdb::Event {
 public:
  ErrorKeeper(duckdb::Executor& watched, std::string& error) : Event(watched), error_(error) {}
  ~ErrorKeeper() override {
    try {
      if (executor.HasError()) error_ = executor.GetError().Message();
    } catch (const std::bad_alloc&) {
      error_.clear();
    }
  }

  void Schedule() override {}

 private:
  std::string& error_;
};

}  // namespace

void KeepThreadError(duckdb_connection connection, std::string& error) {
  duckdb::Executor& executor = reinterpret_cast<duckdb::Connection*>(connection)->context->GetExecutor();
  executor.AddEvent(duckdb::make_shared_ptr<ErrorKeeper>(executor, error));
}

}  // namespace lakedex::capi
