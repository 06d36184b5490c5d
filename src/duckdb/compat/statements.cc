#include "duckdb/compat/statements.h"

#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/statement/copy_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/prepare_statement.hpp>

#if LAKEDEX_DUCKDB_MAJOR > 1
#include <duckdb/parser/query_node/insert_query_node.hpp>
#endif

namespace lakedex::duck {
namespace {

std::optional<InnerQuery> QueryOfCreate(const db::CreateInfo& info) {
  if (info.type == db::CatalogType::TABLE_ENTRY) {
    const auto& table = info.Cast<db::CreateTableInfo>();
    if (!table.query) return std::nullopt;
#if LAKEDEX_DUCKDB_MAJOR == 1
    const Name& name = table.table;
#else
    const Name& name = table.GetTableName();
#endif
    InnerQuery inner{.sql = table.query->ToString(), .name = TextOf(name), .is_stored = true};
    for (const auto& column : table.columns.Logical()) inner.columns.push_back(TextOf(column.Name()));
    return inner;
  }
  if (info.type != db::CatalogType::VIEW_ENTRY) return std::nullopt;
  const auto& view = info.Cast<db::CreateViewInfo>();
#if LAKEDEX_DUCKDB_MAJOR == 1
  const Name& name = view.view_name;
#else
  const Name& name = view.GetViewName();
#endif
  return InnerQuery{view.query->ToString(), TextOf(name), TextsOf(view.aliases)};
}

std::optional<InnerQuery> QueryOfInsert(const db::InsertStatement& statement) {
#if LAKEDEX_DUCKDB_MAJOR == 1
  const auto& insert = statement;
#else
  const auto& insert = *statement.node;
#endif
  if (!insert.select_statement) return std::nullopt;
  const std::string with = insert.cte_map.ToString();
  const std::string query = insert.select_statement->ToString();
  return InnerQuery{with.empty() ? query : with + " FROM (" + query + ")"};
}

}  // namespace

std::optional<InnerQuery> InnerQueryOf(const db::SQLStatement& statement) {
  switch (statement.type) {
    case db::StatementType::SELECT_STATEMENT:
      return InnerQuery{statement.ToString()};
    case db::StatementType::CREATE_STATEMENT:
      return QueryOfCreate(*statement.Cast<db::CreateStatement>().info);
    case db::StatementType::INSERT_STATEMENT:
      return QueryOfInsert(statement.Cast<db::InsertStatement>());
    case db::StatementType::COPY_STATEMENT: {
      const auto& query = statement.Cast<db::CopyStatement>().info->select_statement;
      return query ? std::optional(InnerQuery{query->ToString()}) : std::nullopt;
    }
    case db::StatementType::EXPLAIN_STATEMENT:
      return InnerQueryOf(*statement.Cast<db::ExplainStatement>().stmt);
    case db::StatementType::PREPARE_STATEMENT:
      return InnerQueryOf(*statement.Cast<db::PrepareStatement>().statement);
    default:
      return std::nullopt;
  }
}

}  // namespace lakedex::duck
