#include "duckdb/optimizer/shapes.h"

#include "duckdb/optimizer/key_paths.h"
#include "duckdb/optimizer/source.h"
#include "duckdb/optimizer/steps.h"

namespace lakedex::duck {
namespace {

using advisor::JoinSide;
using Type = db::LogicalOperatorType;

class ShapeReader {
 public:
  ShapeReader(ClientContext& context, advisor::Workload& workload) : context_(context), workload_(workload) {}

  void AddScans(db::LogicalOperator& op) {
    for (auto& child : op.children) AddScans(*child);
    if (op.type == Type::LOGICAL_MATERIALIZED_CTE) ctes_[op.Cast<db::LogicalCTE>().table_index] = op.children[0].get();
    if (op.type == Type::LOGICAL_DELIM_JOIN) {
      const size_t outer = op.Cast<db::LogicalComparisonJoin>().delim_flipped ? 1 : 0;
      NoteOuter(*op.children[1 - outer], *op.children[outer]);
    }
    const ScanBind* bind = ScanAt(op);
    if (bind == nullptr) return;
    const std::vector<Output> outputs = OutputsOf(op.Cast<db::LogicalGet>());
    places_[&op] = workload_.scans.size();
    advisor::ScanShape& shape =
        workload_.scans.emplace_back(advisor::ShapeOf(bind->snapshot, *RequestOf(*bind, outputs, false)));
    shape.query = workload_.queries.size();
    shape.reader_options = bind->reader_options;
    shape.has_other_reader = !bind->replaced_function.empty();
    for (const Output& output : outputs) {
      if (output.filter == nullptr || output.field == nullptr || !HasExpression(*output.filter)) continue;
      const auto is_of_column = [&](const auto& one) { return one.first.id == output.field->term().id; };
      if (std::ranges::none_of(shape.predicate, is_of_column)) ++shape.other_filters;
    }
  }

  void AddJoins(db::LogicalOperator& op) {
    for (auto& child : op.children) AddJoins(*child);
    const auto* join = HashJoinAt(op);
    if (join == nullptr) return;
    JoinSide probe = SideOf(*op.children[0]);
    JoinSide build = SideOf(*op.children[1]);
    for (const Comparison& condition : ComparisonsOf(*join)) {
      if (!IsEquality(condition)) continue;
      probe.origin = OriginOf(*op.children[0], *condition.left);
      build.origin = OriginOf(*op.children[1], *condition.right);
      if (probe.origin) workload_.scans[probe.origin->first].partners.emplace_back(probe.origin->second, build);
      if (build.origin) workload_.scans[build.origin->first].partners.emplace_back(build.origin->second, probe);
      if (!DropsUnmatchedProbes(*join)) continue;
      for (const KeyPath& path : PathsOfKey(*op.children[0], *condition.left)) {
        workload_.scans[places_.at(path.get)].joins.emplace_back(path.key.term(), build);
      }
    }
  }

  ScanLinks links() const { return {places_, std::bind_front(&ShapeReader::OriginOf, this)}; }

 private:
  // A correlated subquery reads the distinct values of its outer query. Inner subqueries have been noted before.
  void NoteOuter(db::LogicalOperator& op, db::LogicalOperator& outer) {
    if (op.type == Type::LOGICAL_DELIM_GET) outers_.try_emplace(&op, &outer);
    for (auto& child : op.children) NoteOuter(*child, outer);
  }

  std::optional<std::pair<size_t, Term>> OriginOf(db::LogicalOperator& op, const Expression& expression) const {
    if (const Expression* uncast = CastOperand(expression)) return OriginOf(op, *uncast);
    const auto column = AsColumn(expression);
    if (!column) return std::nullopt;
    const db::ColumnBinding binding = column->binding;
    if (ScanAt(op) != nullptr) {
      const auto field = TermAbove(op, op.Cast<db::LogicalGet>(), expression);
      return field ? std::optional(std::pair(places_.at(&op), field->term())) : std::nullopt;
    }
    if (op.type == Type::LOGICAL_PROJECTION && op.Cast<db::LogicalProjection>().table_index == binding.table_index) {
      return OriginOf(*op.children[0], *op.expressions[binding.column_index]);
    }
    for (auto& child : op.children) {
      if (auto origin = OriginOf(*child, expression)) return origin;
    }
    return std::nullopt;
  }

  JoinSide SideOf(db::LogicalOperator& op) const {
    constexpr double kShareOfFilter = 0.5;
    if (ScanAt(op) != nullptr) return {{places_.at(&op)}};
    if (outers_.contains(&op)) return SideOf(*outers_.at(&op));
    if (op.type == Type::LOGICAL_CTE_REF && ctes_.contains(op.Cast<db::LogicalCTERef>().cte_index)) {
      return SideOf(*ctes_.at(op.Cast<db::LogicalCTERef>().cte_index));
    }
    if (op.type == Type::LOGICAL_COMPARISON_JOIN || op.type == Type::LOGICAL_DELIM_JOIN) return SideOfJoin(op);
    if (op.children.size() != 1) return {.other_rows = static_cast<double>(op.EstimateCardinality(context_))};
    JoinSide side = SideOf(*op.children[0]);
    if (op.type == Type::LOGICAL_FILTER) side.share *= kShareOfFilter;
    if (op.type == Type::LOGICAL_TOP_N || op.type == Type::LOGICAL_LIMIT) {
      side.most_rows = static_cast<double>(op.EstimateCardinality(context_));
    }
    if (op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY && op.Cast<db::LogicalAggregate>().groups.empty()) {
      side = {.other_rows = 1};
    }
    return side;
  }

  JoinSide SideOfJoin(db::LogicalOperator& op) const {
    const db::JoinType type = op.Cast<db::LogicalComparisonJoin>().join_type;
    if (type == db::JoinType::RIGHT || type == db::JoinType::RIGHT_ANTI) return SideOf(*op.children[1]);
    JoinSide side = SideOf(*op.children[0]);
    if (type != db::JoinType::INNER && type != db::JoinType::SEMI && type != db::JoinType::RIGHT_SEMI) return side;
    const JoinSide other = SideOf(*op.children[1]);
    for (const size_t scan : other.scans) {
      if (std::ranges::find(side.scans, scan) == side.scans.end()) side.scans.push_back(scan);
    }
    return {side.scans, std::max(side.other_rows, other.other_rows), side.share * other.share};
  }

  ClientContext& context_;
  advisor::Workload& workload_;
  std::map<const db::LogicalOperator*, size_t> places_;
  std::map<const db::LogicalOperator*, db::LogicalOperator*> outers_;
  std::map<TableIndex, db::LogicalOperator*> ctes_;
};

}  // namespace

void AddQueryShape(ClientContext& context, const std::string& sql, db::LogicalOperator& plan,
                   advisor::Workload::Query query, advisor::Workload& workload) {
  ShapeReader reader(context, workload);
  reader.AddScans(plan);
  reader.AddJoins(plan);
  query.steps = StepsOf(context, plan, reader.links());
  query.expressions = CountExpressions(context, sql);
  workload.queries.push_back(std::move(query));
}

}  // namespace lakedex::duck
