#pragma once

// DuckDB's C++ API, as far as the extension uses it. No other file includes DuckDB's headers.

#include <duckdb.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/catalog/entry_lookup_info.hpp>
#include <duckdb/common/arrow/schema_metadata.hpp>
#include <duckdb/common/exception/catalog_exception.hpp>
#include <duckdb/common/exception/transaction_exception.hpp>
#include <duckdb/common/hive_partitioning.hpp>
#include <duckdb/common/http_util.hpp>
#include <duckdb/common/multi_file/multi_file_function.hpp>
#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/common/operator/comparison_operators.hpp>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/common/sorting/sort.hpp>
#include <duckdb/common/types/hash.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/operator/scan/physical_table_scan.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/function/scalar/string_common.hpp>
#include <duckdb/function/scalar/struct_utils.hpp>
#include <duckdb/function/scalar/variant_utils.hpp>
#include <duckdb/function/table/arrow.hpp>
#include <duckdb/logging/logger.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/connection_manager.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <duckdb/main/extension_manager.hpp>
#include <duckdb/main/secret/secret_manager.hpp>
#include <duckdb/main/settings.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/parallel/interrupt.hpp>
#include <duckdb/parallel/meta_pipeline.hpp>
#include <duckdb/parallel/pipeline.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/parallel/thread_context.hpp>
#include <duckdb/parser/keyword_helper.hpp>
#include <duckdb/parser/parsed_data/attach_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/qualified_name.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_binder/where_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/extension_callback.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>
#include <duckdb/planner/planner.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/object_cache.hpp>
#include <duckdb/storage/table/column_segment.hpp>
#include <duckdb/storage/temporary_memory_manager.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <parquet_reader.hpp>
#include <thrift_tools.hpp>

#if LAKEDEX_DUCKDB_MAJOR == 1
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/filter/struct_filter.hpp>
#else
#include <duckdb/common/types/variant_comparison.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/map_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector/struct_vector.hpp>
#include <duckdb/main/profiler/profiling_node.hpp>
#include <duckdb/main/query_result_stream.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/table_filter_functions.hpp>
#include <parquet_multi_file_info.hpp>
#endif

namespace lakedex::duck {

namespace db = ::duckdb;

using db::ClientContext;
using db::DataChunk;
using db::Expression;
using db::FlatVector;
using db::idx_t;
using db::LogicalType;
using db::LogicalTypeId;
using db::SelectionVector;
using db::TableFilter;
using db::Value;
using db::Vector;

}  // namespace lakedex::duck
