#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "duckdb/compat/api.h"
#include "index/home.h"
#include "planner/plan_files.h"

namespace lakedex::duck {

void RegisterSettings(db::DBConfig& config);

// Empty if it is not set.
std::string Environment(const char* name);
// Of any setting. Empty if it has no value.
std::string SettingText(ClientContext& context, const std::string& name);
// Gives a helper connection the settings of the user's: lakedex's own, and those of the network.
void CopySettings(ClientContext& from, ClientContext& to);
Home HomeOf(ClientContext& context);
bool IsEnabled(ClientContext& context);
bool RecordsUsage(ClientContext& context);
// DuckDB's own opt-in to guessing an Iceberg version; and that or lakedex's.
bool DuckDbGuessesVersions(ClientContext& context);
bool GuessesVersions(ClientContext& context);
// Whether lakedex also reads tables that have no index, to describe or to record their scans.
bool TakesEveryScan(ClientContext& context);
// Fails unless a store can hold a home there. It is defined beside the stores, in stores/stores.cc.
void RequireStoreForHome(const std::string& path);
PlanOptions PlanOptionsOf(ClientContext& context);
uint64_t BatchRowsOf(ClientContext& context);

// Gives a variable a value until the end of the scope.
template <typename T>
class ScopedValue {
 public:
  ScopedValue(T& variable, std::type_identity_t<T> value)
      : variable_(variable), former_(std::exchange(variable, std::move(value))) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = std::move(former_); }

 private:
  T& variable_;
  T former_;
};

// What the parts of lakedex tell each other about the statement that a connection is running.
class StatementState : public db::ClientContextState {
 public:
  static db::shared_ptr<StatementState> Of(ClientContext& context);

  void QueryBegin(ClientContext& /*context*/) override { Reset(true); }
  void QueryEnd(ClientContext& context) override;

  // For a profile: the plans of the scans that have started.
  void NoteRun(const ScanPlan& plan);
  PlanFiles FilesRun();
  void AtEnd(std::function<void(ClientContext&)> step);

  // False while a relation is bound.
  bool is_running = false;
  // Takes the place of the setting.
  std::optional<bool> enabled;
  // Every scan that lakedex can read becomes its own, with an index or without, so that it can be described.
  bool explaining = false;
  // For that, the indexes of the scans that only DuckDB's own readers can serve.
  std::vector<Rejection> left_to_reader;
  // What the home had when a bind first asked. It only guides which scans lakedex takes.
  std::shared_ptr<const HomeState> home;
  std::atomic<uint64_t> bytes_read = 0;
  // To object stores.
  std::atomic<uint64_t> requests = 0;
  // Makes the bind of an attached table's scan do nothing.
  bool defers_catalog_scans = false;
  // Makes that bind read this state of the table, which an earlier bind was given.
  db::shared_ptr<db::TableFunctionInfo> resumed_scan;

 private:
  void Reset(bool runs);

  std::mutex mutex_;
  PlanFiles run_;
  std::vector<std::function<void(ClientContext&)>> at_end_;
};

}  // namespace lakedex::duck
