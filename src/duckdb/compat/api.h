#pragma once

// DuckDB's API in a form that is the same for every supported version. Only compat/ knows how they differ.

#include "duckdb/compat/connections.h"
#include "duckdb/compat/expressions.h"
#include "duckdb/compat/filters.h"
#include "duckdb/compat/functions.h"
#include "duckdb/compat/parquet.h"
#include "duckdb/compat/readers.h"
#include "duckdb/compat/variants.h"
#include "duckdb/compat/vectors.h"
