#include "duckdb/base/time_zone.h"

#include "common/error.h"

namespace lakedex::duck {

namespace {

std::string CalendarOf(ClientContext& context) {
  Value calendar;
  return context.TryGetCurrentSetting("Calendar", calendar) ? calendar.ToString() : "gregorian";
}

}  // namespace

std::string TimeZoneOf(ClientContext& context) {
  Value zone;
  if (!context.TryGetCurrentSetting("TimeZone", zone) || zone.IsNull()) return "UTC";
  return HasGregorianCalendar(context) ? zone.ToString() : Concat(zone.ToString(), " (", CalendarOf(context), ")");
}

bool HasGregorianCalendar(ClientContext& context) {
  return CalendarOf(context) == "gregorian";
}

int64_t InstantIn(ClientContext& context, int64_t local_time) {
  const Value local = Value::TIMESTAMP(db::timestamp_t(local_time));
  return local.CastAs(context, LogicalType::TIMESTAMP_TZ).GetValueUnsafe<int64_t>();
}

int64_t LocalTimeIn(ClientContext& context, int64_t instant) {
  const Value zoned = Value::TIMESTAMPTZ(db::timestamp_tz_t(instant));
  return zoned.CastAs(context, LogicalType::TIMESTAMP).GetValueUnsafe<int64_t>();
}

void SetTimeZone(ClientContext& context, const std::string& zone) {
  for (const auto& [setting, option] : db::DBConfig::GetConfig(context).GetExtensionSettings()) {
    if (AsciiLower(TextOf(setting)) != "timezone") continue;
    Value value(zone);
    option.set_function(context, db::SetScope::SESSION, value);
    db::ClientConfig::GetConfig(context).user_settings.SetUserSetting(option.setting_index.GetIndex(),
                                                                      std::move(value));
    return;
  }
  Fail(ErrorKind::kUnsupported, "The time zone ", Quote(zone), " needs DuckDB's ICU extension. Run LOAD icu.");
}

void CopyTimeZone(ClientContext& from, ClientContext& to) {
  for (const auto& [setting, option] : db::DBConfig::GetConfig(from).GetExtensionSettings()) {
    const std::string name = AsciiLower(TextOf(setting));
    Value value;
    if ((name == "timezone" || name == "calendar") && from.TryGetCurrentSetting(setting, value)) {
      db::ClientConfig::GetConfig(to).user_settings.SetUserSetting(option.setting_index.GetIndex(), std::move(value));
    }
  }
}

}  // namespace lakedex::duck
