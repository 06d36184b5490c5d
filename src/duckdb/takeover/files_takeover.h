#pragma once

#include "duckdb/takeover/takeover.h"

namespace lakedex::duck {

// Scans of plain files. DuckDB's own reader keeps those that no index may serve, which shows once the statement is
// bound. That reader's bind takes longer than a lookup, so a call that an index served the last time does without it.

// For the reader's bind. Null if it should run now.
db::unique_ptr<ScanBind> BindAsLastTime(ClientContext& context, FileFormat format, OfficialScan call,
                                        db::vector<LogicalType>& types, Names& names);

// For the bound statement: gives the scan to lakedex or to DuckDB's reader, whichever has it now.
void SettleFileScan(ClientContext& context, FileFormat format, db::LogicalGet& get,
                    const std::function<const ColumnUses&()>& uses);

}  // namespace lakedex::duck
