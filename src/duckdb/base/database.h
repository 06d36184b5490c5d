#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "common/cache.h"
#include "duckdb/compat/api.h"
#include "storage/backoff.h"
#include "storage/known_damage.h"

namespace lakedex::duck {

using WarningHandler = void (*)(const char* message);

// What the connections of one database share.
class Database : public db::ObjectCacheEntry {
 public:
  static db::shared_ptr<Database> Of(db::DatabaseInstance& instance);
  static db::shared_ptr<Database> Of(ClientContext& context) { return Of(*context.db); }
  // For all databases of the process.
  static void SetWarningHandler(WarningHandler handler);

  static std::string ObjectType() { return "lakedex"; }
  std::string GetObjectType() override { return ObjectType(); }
  // No estimate means that DuckDB never evicts it.
  db::optional_idx GetEstimatedCacheMemory() const override { return {}; }

  void WarnOnce(db::DatabaseInstance& instance, const std::string& cause, const std::string& message);

  // HTTP clients with an open connection, by what they are connected to. Null if there is none.
  db::unique_ptr<db::HTTPClient> TakeConnection(const std::string& origin);
  void KeepConnection(const std::string& origin, db::unique_ptr<db::HTTPClient> client);

  // The binds of DuckDB's own readers, by name, whose place lakedex has taken.
  db::table_function_bind_t OfficialBind(const std::string& reader);
  void KeepOfficialBind(const std::string& reader, db::table_function_bind_t bind);

  Cache cache;
  KnownDamage known_damage;
  // Of the homes that queries can do without.
  Backoff backoff;

 private:
  std::mutex mutex_;
  std::set<std::string> warned_;
  std::map<std::string, db::table_function_bind_t> official_binds_;
  std::multimap<std::string, db::unique_ptr<db::HTTPClient>> connections_;
};

}  // namespace lakedex::duck
