#include "duckdb/base/database.h"

#include "duckdb/base/rows.h"

namespace lakedex::duck {
namespace {

std::atomic<WarningHandler>& Handler() {
  static std::atomic<WarningHandler> handler = nullptr;
  return handler;
}

}  // namespace

db::shared_ptr<Database> Database::Of(db::DatabaseInstance& instance) {
  return instance.GetObjectCache().GetOrCreate<Database>(ObjectType());
}

void Database::SetWarningHandler(WarningHandler handler) {
  Handler() = handler;
}

db::unique_ptr<db::HTTPClient> Database::TakeConnection(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  auto [first, end] = connections_.equal_range(origin);
  // The newest is the least likely to have been closed.
  return first == end ? nullptr : std::move(connections_.extract(--end).mapped());
}

void Database::KeepConnection(const std::string& origin, db::unique_ptr<db::HTTPClient> client) {
  constexpr size_t kMostIdle = 192;
  const std::scoped_lock lock(mutex_);
  if (connections_.size() < kMostIdle) connections_.emplace(origin, std::move(client));
}

db::table_function_bind_t Database::OfficialBind(const std::string& reader) {
  const std::scoped_lock lock(mutex_);
  return official_binds_.at(reader);
}

void Database::KeepOfficialBind(const std::string& reader, db::table_function_bind_t bind) {
  const std::scoped_lock lock(mutex_);
  official_binds_[reader] = bind;
}

void Database::WarnOnce(db::DatabaseInstance& instance, const std::string& cause, const std::string& message) {
  {
    const std::scoped_lock lock(mutex_);
    if (!warned_.insert(cause).second) return;
  }
  db::Logger& logger = db::Logger::Get(instance);
  if (logger.ShouldLog(db::DefaultLogType::NAME, db::LogLevel::LOG_WARNING)) {
    logger.WriteLog(db::DefaultLogType::NAME, db::LogLevel::LOG_WARNING,
                    TextValue("lakedex: " + message).ToString().c_str());
  }
  if (const WarningHandler handler = Handler()) handler(message.c_str());
}

}  // namespace lakedex::duck
