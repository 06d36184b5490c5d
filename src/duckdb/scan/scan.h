#pragma once

#include "duckdb/scan/scan_bind.h"

namespace lakedex::duck {

// lakedex_scan: one operator that reads an index, data files, or both.
void RegisterScan(db::ExtensionLoader& loader);
const BoundFunction& ScanFunction();
bool IsOwnScan(const BoundFunction& function);

// What EXPLAIN shows of a plan.
PlanNotes DescribePlan(const ScanPlan& plan);

}  // namespace lakedex::duck
