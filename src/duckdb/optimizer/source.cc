#include "duckdb/optimizer/source.h"

#include "duckdb/base/terms.h"
#include "duckdb/scan/scan.h"

namespace lakedex::duck {

using db::ExpressionType;
using db::JoinType;

TermReader TermsAbove(db::LogicalOperator& top, db::LogicalGet& get) {
  const auto& scan = get.bind_data->Cast<ScanBind>();
  const auto resolve = [&top, &get, &scan](const ColumnReference& reference) -> std::optional<Field> {
    const db::ColumnBinding& binding = reference.binding;
    for (db::LogicalOperator* op = &top; op != &get; op = op->children.front().get()) {
      if (op->type != db::LogicalOperatorType::LOGICAL_PROJECTION) continue;
      if (op->Cast<db::LogicalProjection>().table_index != binding.table_index) continue;
      const TermReader below = TermsAbove(*op->children.front(), get);
      const Expression& projected = *op->expressions[binding.column_index];
      return ResultType(projected).IsNested() ? below.Read(projected) : below.ReadScalar(projected);
    }
    if (binding.table_index != get.table_index) return std::nullopt;
    const Field* field = scan.FieldAt(get.GetColumnIds()[binding.column_index].GetPrimaryIndex());
    return field == nullptr ? std::nullopt : std::optional(*field);
  };
  return {scan.snapshot->schema(), resolve};
}

bool DropsUnmatchedProbes(const db::LogicalComparisonJoin& join) {
  const JoinType type = join.join_type;
  return type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::RIGHT || type == JoinType::RIGHT_SEMI ||
         type == JoinType::RIGHT_ANTI;
}

db::LogicalOperator* OuterRowsOf(db::LogicalOperator& op) {
  if (op.type == db::LogicalOperatorType::LOGICAL_DELIM_JOIN)
    return op.children[op.Cast<db::LogicalComparisonJoin>().delim_flipped ? 1 : 0].get();
  // DuckDB 2 turns such a join into a CTE.
  const bool is_rewritten = op.type == db::LogicalOperatorType::LOGICAL_MATERIALIZED_CTE &&
                            TextOf(op.Cast<db::LogicalCTE>().ctename).starts_with("__duckdb_delim_");
  return is_rewritten ? op.children[0].get() : nullptr;
}

db::LogicalOperator* NumberingOf(db::LogicalOperator& op) {
  using Type = db::LogicalOperatorType;
  db::LogicalOperator* below = OuterRowsOf(op);
  while (below != nullptr && (below->type == Type::LOGICAL_PROJECTION || below->type == Type::LOGICAL_FILTER))
    below = below->children.front().get();
  if (below == nullptr || below->type != Type::LOGICAL_WINDOW || below->expressions.size() != 1) return nullptr;
  const std::string& name = TextOf(below->expressions.front()->GetAlias());
  return name == "delim_index" || name == "limit_rownum" ? below : nullptr;
}

bool IsEquality(const Comparison& condition) {
  return condition.type == ExpressionType::COMPARE_EQUAL || condition.type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

db::LogicalComparisonJoin* HashJoinAt(db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return nullptr;
  auto& join = op.Cast<db::LogicalComparisonJoin>();
  return std::ranges::any_of(ComparisonsOf(join), IsEquality) ? &join : nullptr;
}

db::LogicalGet* ScanFeeding(db::LogicalOperator& op) {
  if (ScanAt(op) != nullptr) return &op.Cast<db::LogicalGet>();
  const auto* join = HashJoinAt(op);
  const bool streams = op.type == db::LogicalOperatorType::LOGICAL_PROJECTION ||
                       op.type == db::LogicalOperatorType::LOGICAL_FILTER || IsWaitForKeys(op) ||
                       (join != nullptr && !db::PropagatesBuildSide(join->join_type));
  return streams ? ScanFeeding(*op.children.front()) : nullptr;
}

ScanBind* ScanAt(db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_GET || !IsOwnScan(op.Cast<db::LogicalGet>().function)) return nullptr;
  return &op.Cast<db::LogicalGet>().bind_data->Cast<ScanBind>();
}

std::optional<Field> TermAbove(db::LogicalOperator& op, db::LogicalGet& get, const Expression& expression) {
  return TermsAbove(op, get).ReadScalar(expression);
}

}  // namespace lakedex::duck
