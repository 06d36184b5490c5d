#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

// The scan whose rows all reach `op`, if there is one.
db::LogicalGet* ScanUnder(db::LogicalOperator& op) {
  db::LogicalOperator* below = op.children.front().get();
  while (below->type == db::LogicalOperatorType::LOGICAL_PROJECTION) below = below->children.front().get();
  return ScanAt(*below) == nullptr ? nullptr : &below->Cast<db::LogicalGet>();
}

std::optional<Ends> EndsOfTopN(db::LogicalTopN& top, db::LogicalGet& get) {
  const db::BoundOrderByNode& order = top.orders.front();
  const auto column = TermAbove(*top.children.front(), get, *order.expression);
  const idx_t count = top.limit + top.offset;
  if (!column || top.limit == 0 || count < top.limit) return std::nullopt;
  const bool descends = order.type == db::OrderType::DESCENDING;
  return Ends{column->term(), descends ? 0 : count, descends ? count : 0,
              order.null_order == db::OrderByNullType::NULLS_FIRST};
}

std::optional<Ends> EndsOfAggregate(db::LogicalAggregate& aggregate, db::LogicalGet& get) {
  if (!aggregate.groups.empty()) return std::nullopt;
  std::optional<Ends> ends;
  for (const auto& expression : aggregate.expressions) {
    const std::string_view name = AggregateName(expression->Cast<db::BoundAggregateExpression>());
    const bool is_min = name == "min";
    if ((!is_min && name != "max") || OperandsOf(*expression).size() != 1) return std::nullopt;
    const auto column = TermAbove(*aggregate.children.front(), get, *OperandsOf(*expression).front());
    if (!column || (ends && ends->term != column->term())) return std::nullopt;
    if (!ends) ends = {column->term()};
    (is_min ? ends->lowest : ends->highest) = 1;
  }
  return ends;
}

}  // namespace

void PassLimits(db::LogicalOperator& op) {
  using Type = db::LogicalOperatorType;
  if (op.type != Type::LOGICAL_LIMIT && op.type != Type::LOGICAL_TOP_N &&
      op.type != Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return;
  }
  db::LogicalGet* get = ScanUnder(op);
  // A join above may filter the scan's rows at run time, and so may a sample.
  if (get == nullptr || get->dynamic_filters || get->extra_info.sample_options) return;
  ScanBind& scan = *ScanAt(*get);
  if (op.type == Type::LOGICAL_LIMIT) {
    scan.stops_early = true;
  } else if (op.type == Type::LOGICAL_TOP_N) {
    scan.ends = EndsOfTopN(op.Cast<db::LogicalTopN>(), *get);
  } else {
    scan.ends = EndsOfAggregate(op.Cast<db::LogicalAggregate>(), *get);
  }
}

}  // namespace lakedex::duck
