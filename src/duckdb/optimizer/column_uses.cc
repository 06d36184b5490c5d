#include "duckdb/optimizer/column_uses.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

bool IsSetOperation(const db::LogicalOperator& op) {
  return op.type == Type::LOGICAL_UNION || op.type == Type::LOGICAL_EXCEPT || op.type == Type::LOGICAL_INTERSECT;
}

bool TakesJoinedRows(const db::LogicalOperator& op) {
  if (op.children.size() == 1) return TakesJoinedRows(*op.children.front());
  return op.type == Type::LOGICAL_COMPARISON_JOIN || op.type == Type::LOGICAL_DELIM_JOIN ||
         op.type == Type::LOGICAL_DEPENDENT_JOIN || op.type == Type::LOGICAL_CROSS_PRODUCT;
}

// Follows each use of a value down through the operators that only hand it on.
class UseFinder {
 public:
  void NoteOrigins(db::LogicalOperator& op) {
    for (auto& child : op.children) NoteOrigins(*child);
    for (const TableIndex table : op.GetTableIndex()) origins_[table] = &op;
  }

  void NoteUses(db::LogicalOperator& op) {
    for (auto& child : op.children) NoteUses(*child);
    if (op.type == Type::LOGICAL_PROJECTION) return;
    const bool sorts_or_aggregates = op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY ||
                                     op.type == Type::LOGICAL_ORDER_BY || op.type == Type::LOGICAL_DISTINCT ||
                                     op.type == Type::LOGICAL_WINDOW;
    ColumnUse use = ColumnUse::kCompared;
    // An index's order is of no use above a join.
    if (sorts_or_aggregates) use = TakesJoinedRows(op) ? ColumnUse::kRead : ColumnUse::kSortedOrAggregated;
    db::LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](db::unique_ptr<Expression>* expression) { Follow(**expression, use); });
    // Statements that write or explain take all of their input.
    if (op.type == Type::LOGICAL_COPY_TO_FILE || (op.type >= Type::LOGICAL_INSERT && !IsSetOperation(op))) {
      for (auto& child : op.children) NoteOutputs(*child);
    }
  }

  void NoteOutputs(db::LogicalOperator& op) {
    for (const db::ColumnBinding& binding : op.GetColumnBindings()) Follow(binding, ColumnUse::kRead);
  }

  std::map<TableIndex, ColumnUses> by_scan;

 private:
  void Follow(const Expression& expression, ColumnUse use) {
    if (const auto column = AsColumn(expression)) return Follow(column->binding, use);
    db::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { Follow(child, use); });
  }

  void Follow(const db::ColumnBinding& binding, ColumnUse use) {
    const auto origin = origins_.find(binding.table_index);
    const idx_t place = binding.column_index;
    if (origin == origins_.end()) return;
    const auto [seen, is_new] = seen_.try_emplace({binding.table_index, place}, use);
    if (!is_new && seen->second >= use) return;
    seen->second = use;

    db::LogicalOperator& op = *origin->second;
    if (op.type == Type::LOGICAL_GET) {
      const auto& columns = op.Cast<db::LogicalGet>().GetColumnIds();
      if (place < columns.size()) by_scan[binding.table_index][columns[place].GetPrimaryIndex()] = use;
    } else if (op.type == Type::LOGICAL_PROJECTION) {
      Follow(*op.expressions[place], use);
    } else if (op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      const auto& aggregate = op.Cast<db::LogicalAggregate>();
      if (binding.table_index == aggregate.group_index) Follow(*aggregate.groups[place], use);
    } else if (IsSetOperation(op) || op.type == Type::LOGICAL_RECURSIVE_CTE) {
      for (auto& child : op.children) FollowOutput(*child, place, use);
    } else if (op.type == Type::LOGICAL_CTE_REF) {
      const auto cte = origins_.find(op.Cast<db::LogicalCTERef>().cte_index);
      if (cte != origins_.end()) FollowOutput(*cte->second->children.front(), place, use);
    }
  }

  void FollowOutput(db::LogicalOperator& op, idx_t place, ColumnUse use) {
    const auto [outputs, is_new] = outputs_.try_emplace(&op);
    if (is_new) outputs->second = op.GetColumnBindings();
    if (place < outputs->second.size()) Follow(outputs->second[place], use);
  }

  std::map<TableIndex, db::LogicalOperator*> origins_;
  std::map<std::pair<TableIndex, idx_t>, ColumnUse> seen_;
  std::map<const db::LogicalOperator*, db::vector<db::ColumnBinding>> outputs_;
};

}  // namespace

std::map<TableIndex, ColumnUses> ColumnUsesIn(db::LogicalOperator& plan) {
  UseFinder finder;
  finder.NoteOrigins(plan);
  finder.NoteUses(plan);
  finder.NoteOutputs(plan);
  return std::move(finder.by_scan);
}

}  // namespace lakedex::duck
