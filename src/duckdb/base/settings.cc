#include "duckdb/base/settings.h"

#include <cstdlib>

#include "duckdb/base/database.h"
#include "duckdb/base/errors.h"
#include "maintenance/operations.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

std::string CheckedHome(const std::string& path) {
  Translating([&] {
    RequirePlainUrl(path);
    RequireStoreForHome(path);
  });
  return AbsolutePath(path);
}

std::string DefaultHome() {
  const std::string home = Environment("LAKEDEX_HOME");
  return CheckedHome(home.empty() ? "~/.lakedex" : home);
}

Value Setting(ClientContext& context, const char* name) {
  Value value;
  context.TryGetCurrentSetting(name, value);
  return value;
}

bool IsTrue(const Value& value) {
  return !value.IsNull() && db::BooleanValue::Get(value);
}

Value FlagInEnvironment(const char* name) {
  const std::string text = AsciiLower(Environment(name));
  return Value::BOOLEAN(text == "1" || text == "true");
}

std::vector<std::string> LowerNames(const Value& list) {
  std::vector<std::string> names;
  if (list.IsNull()) return names;
  for (const Value& name : db::ListValue::GetChildren(list)) names.push_back(AsciiLower(name.ToString()));
  return names;
}

// Made absolute at once, so that a later change of the working directory does not move the home.
void SetHome(ClientContext& /*context*/, db::SetScope /*scope*/, Value& value) {
  const std::string path = value.IsNull() ? "" : db::StringValue::Get(value);
  value = Value(path.empty() ? DefaultHome() : CheckedHome(path));
}

constexpr const char* kDefaultCacheSize = "256 MiB";

void SetCacheSize(ClientContext& context, db::SetScope /*scope*/, Value& value) {
  const std::string text = value.IsNull() ? kDefaultCacheSize : value.ToString();
  Database::Of(context)->cache.SetCapacity(ParseBytes(ParseInteger(text) ? text + " bytes" : text));
}

}  // namespace

void RegisterSettings(db::DBConfig& config) {
  const LogicalType names = LogicalType::LIST(LogicalType::VARCHAR);
  const Value no_names = Value::LIST(LogicalType::VARCHAR, {});
  config.AddExtensionOption("lakedex_home", "The folder or URL that holds the indexes", LogicalType::VARCHAR,
                            Value(DefaultHome()), SetHome, db::SetScope::GLOBAL);
  config.AddExtensionOption("lakedex_enabled", "Whether queries use indexes", LogicalType::BOOLEAN,
                            Value::BOOLEAN(true));
  config.AddExtensionOption("lakedex_force", "Use any index that applies, whatever it costs", LogicalType::BOOLEAN,
                            Value::BOOLEAN(false));
  config.AddExtensionOption("lakedex_only", "If not empty, the only indexes that queries may use", names, no_names);
  config.AddExtensionOption("lakedex_exclude", "Indexes that queries may not use", names, no_names);
  config.AddExtensionOption("lakedex_guess_version",
                            "Read an Iceberg folder at its highest-numbered metadata file, if only a catalog knows",
                            LogicalType::BOOLEAN, FlagInEnvironment("LAKEDEX_GUESS_VERSION"));
  config.AddExtensionOption("lakedex_record_usage", "Keep a local record of the shapes of scans, and of index use",
                            LogicalType::BOOLEAN, FlagInEnvironment("LAKEDEX_RECORD_USAGE"), nullptr,
                            db::SetScope::GLOBAL);
  config.AddExtensionOption("lakedex_batch_rows", "A build commits after about this many rows", LogicalType::UBIGINT,
                            Value::UBIGINT(Workspace::kDefaultBatchRows));
  config.AddExtensionOption("lakedex_cache_size", "How much table and index metadata to keep in memory",
                            LogicalType::VARCHAR, Value(kDefaultCacheSize), SetCacheSize, db::SetScope::GLOBAL);
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string SettingText(ClientContext& context, const std::string& name) {
  Value value;
  return context.TryGetCurrentSetting(Name(name), value) && !value.IsNull() ? value.ToString() : "";
}

void CopySettings(ClientContext& from, ClientContext& to) {
  for (const auto& [setting, option] : db::DBConfig::GetConfig(from).GetExtensionSettings()) {
    const std::string& name = TextOf(setting);
    const bool is_network = name.starts_with("s3_") || name.starts_with("http_") || name.starts_with("azure_") ||
                            name.find("cert") != std::string::npos;
    const bool is_of_plans = name.starts_with("lakedex_") || name == "unsafe_enable_version_guessing";
    Value value;
    if ((is_network || is_of_plans) && from.TryGetCurrentSetting(setting, value)) {
      db::ClientConfig::GetConfig(to).user_settings.SetUserSetting(option.setting_index.GetIndex(), std::move(value));
    }
  }
}

Home HomeOf(ClientContext& context) {
  const Value home = Setting(context, "lakedex_home");
  return Home(home.IsNull() ? DefaultHome() : AbsolutePath(db::StringValue::Get(home)));
}

bool IsEnabled(ClientContext& context) {
  const std::string everywhere = AsciiLower(Environment("LAKEDEX_ENABLED"));
  return everywhere != "0" && everywhere != "false" && IsTrue(Setting(context, "lakedex_enabled"));
}

bool RecordsUsage(ClientContext& context) {
  return IsTrue(Setting(context, "lakedex_record_usage"));
}

bool DuckDbGuessesVersions(ClientContext& context) {
  return IsTrue(Setting(context, "unsafe_enable_version_guessing"));
}

bool GuessesVersions(ClientContext& context) {
  return IsTrue(Setting(context, "lakedex_guess_version")) || DuckDbGuessesVersions(context);
}

bool TakesEveryScan(ClientContext& context) {
  return StatementState::Of(context)->explaining || RecordsUsage(context);
}

PlanOptions PlanOptionsOf(ClientContext& context) {
  return {.enabled = StatementState::Of(context)->enabled.value_or(IsEnabled(context)),
          .force = IsTrue(Setting(context, "lakedex_force")),
          .only = LowerNames(Setting(context, "lakedex_only")),
          .exclude = LowerNames(Setting(context, "lakedex_exclude")),
          .has_branches = true};
}

uint64_t BatchRowsOf(ClientContext& context) {
  const Value rows = Setting(context, "lakedex_batch_rows");
  return rows.IsNull() ? Workspace::kDefaultBatchRows : std::max<uint64_t>(1, rows.GetValue<uint64_t>());
}

db::shared_ptr<StatementState> StatementState::Of(ClientContext& context) {
  return context.registered_state->GetOrCreate<StatementState>("lakedex");
}

void StatementState::NoteRun(const ScanPlan& plan) {
  const std::scoped_lock lock(mutex_);
  run_.Add(plan);
}

PlanFiles StatementState::FilesRun() {
  const std::scoped_lock lock(mutex_);
  run_.RemoveRepeats();
  return run_;
}

void StatementState::AtEnd(std::function<void(ClientContext&)> step) {
  const std::scoped_lock lock(mutex_);
  at_end_.push_back(std::move(step));
}

void StatementState::QueryEnd(ClientContext& context) {
  Reset(false);
  for (const auto& step : std::exchange(at_end_, {})) step(context);
}

void StatementState::Reset(bool runs) {
  run_ = {};
  is_running = runs;
  enabled.reset();
  explaining = false;
  home.reset();
  bytes_read = 0;
  requests = 0;
}

}  // namespace lakedex::duck
