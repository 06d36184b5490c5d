#pragma once

#include "duckdb/compat/api.h"

// A connection's time zone, as DuckDB's own casts apply it. Without the ICU extension it is UTC.

namespace lakedex::duck {

std::string TimeZoneOf(ClientContext& context);
// The casts follow the calendar too.
bool HasGregorianCalendar(ClientContext& context);
// In microseconds from 1970.
int64_t InstantIn(ClientContext& context, int64_t local_time);
int64_t LocalTimeIn(ClientContext& context, int64_t instant);

// For a helper connection, even where the configuration is locked. Fails for a zone that DuckDB does not know.
void SetTimeZone(ClientContext& context, const std::string& zone);
// Gives a helper connection the zone and the calendar of the user's.
void CopyTimeZone(ClientContext& from, ClientContext& to);

}  // namespace lakedex::duck
