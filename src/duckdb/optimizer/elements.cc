#include "duckdb/base/clues.h"
#include "duckdb/optimizer/rules.h"
#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;
using Binding = std::pair<TableIndex, idx_t>;

Binding KeyOf(const db::ColumnBinding& binding) {
  return {binding.table_index, binding.column_index};
}

// An operator whose rows each stem from one row of a scan, and do not depend on the scan's other rows.
struct Lineage {
  db::LogicalGet* get = nullptr;
  std::map<Binding, Origin> origins;
  // What holds for a row of the scan if one of these columns is true.
  std::map<Binding, Condition> marks;
  // What holds for a row of the scan if any row stems from it.
  Condition needed;
  // The innermost correlation that it is within, or null. Until that ends, other operators need the scan's rows too.
  const db::LogicalOperator* open = nullptr;
  // Its part in that correlation.
  enum class Side : uint8_t { kOuter, kSubquery, kJoined } side = Side::kOuter;
};

using Side = Lineage::Side;

class LineageReader {
 public:
  explicit LineageReader(ClientContext& context) : context_(context) {}

  std::optional<Lineage> Read(db::LogicalOperator& op) {
    std::optional<Lineage> lineage = Derive(op);
    if (lineage && lineage->open == nullptr)
      ScanAt(*lineage->get)->condition.Restrict(std::exchange(lineage->needed, {}));
    return lineage;
  }

 private:
  struct Correlation {
    Lineage outer;
    db::LogicalOperator* op;
    int references = 0;
  };

  std::optional<Lineage> Derive(db::LogicalOperator& op) {
    if (ScanAt(op) != nullptr) return Lineage{&op.Cast<db::LogicalGet>()};
    if (OuterRowsOf(op) != nullptr) return OfCorrelation(op);
    if (op.type == Type::LOGICAL_DELIM_GET || op.type == Type::LOGICAL_CTE_REF) return OfReference(op);
    std::vector<std::optional<Lineage>> below;
    below.reserve(op.children.size());
    for (auto& child : op.children) below.push_back(Read(*child));
    if (below.empty() || !below.front() || !below.back()) return std::nullopt;
    Lineage lineage = std::move(below.front().value());
    if (op.type == Type::LOGICAL_COMPARISON_JOIN)
      return Joined(op, std::move(lineage), std::move(below.back().value()));
    return below.size() == 1 && Extend(op, lineage) ? std::optional(std::move(lineage)) : std::nullopt;
  }

  // Returns false for an operator whose rows may depend on each other.
  bool Extend(db::LogicalOperator& op, Lineage& lineage) {
    if (op.type == Type::LOGICAL_FILTER) {
      for (const auto& condition : op.expressions) lineage.needed.Restrict(ConditionOf(lineage, *condition));
    } else if (op.type == Type::LOGICAL_PROJECTION) {
      Define(op.Cast<db::LogicalProjection>().table_index, op.expressions, lineage);
    } else if (op.type == Type::LOGICAL_UNNEST) {
      // Of several lists, the shorter ones are filled up with NULLs.
      Define(op.Cast<db::LogicalUnnest>().unnest_index, op.expressions, lineage, op.expressions.size() > 1);
    } else if (op.type == Type::LOGICAL_GET && FunctionName(op.Cast<db::LogicalGet>().function) == "unnest") {
      const db::ColumnBinding list = op.children.front()->GetColumnBindings().front();
      const auto element = ClueReader::ElementOf(OriginAt(lineage, list));
      const auto& columns = op.Cast<db::LogicalGet>().GetColumnIds();
      if (element && columns.size() == 1 && columns.front().GetPrimaryIndex() == 0)
        lineage.origins[{op.Cast<db::LogicalGet>().table_index, 0}] = *element;
    } else if (op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      // In DuckDB 2, a subquery starts with the distinct values of its outer rows.
      const auto& aggregate = op.Cast<db::LogicalAggregate>();
      if (lineage.open == nullptr || lineage.side != Side::kOuter || !op.expressions.empty() ||
          aggregate.grouping_sets.size() > 1)
        return false;
      Define(aggregate.group_index, aggregate.groups, lineage);
      lineage.side = Side::kSubquery;
    } else {
      return numberings_.contains(&op);
    }
    return true;
  }

  std::optional<Lineage> OfCorrelation(db::LogicalOperator& op) {
    numberings_.insert(NumberingOf(op));
    db::LogicalOperator& outer_rows = *OuterRowsOf(op);
    std::optional<Lineage> outer = Read(outer_rows);
    const bool is_join = op.type == Type::LOGICAL_DELIM_JOIN;
    open_.push_back({outer.value_or(Lineage()), &op});
    std::optional<Lineage> rest = Read(*op.children[op.children[0].get() == &outer_rows ? 1 : 0]);
    const int references = open_.back().references;
    open_.pop_back();
    if (!outer || !rest || references != (is_join ? 1 : 2)) return std::nullopt;
    const auto* const open = outer->open;
    const Side side = outer->side;
    Condition needed = outer->needed;
    if (is_join) {
      outer->open = &op;
      outer->side = Side::kOuter;
      rest = &outer_rows == op.children[0].get() ? Joined(op, *outer, *rest) : Joined(op, *rest, *outer);
    }
    if (!rest || rest->open != &op || rest->side != Side::kJoined) return std::nullopt;
    rest->needed.Restrict(std::move(needed));
    rest->open = open;
    rest->side = side;
    return rest;
  }

  std::optional<Lineage> OfReference(db::LogicalOperator& op) {
    const bool is_cte = op.type == Type::LOGICAL_CTE_REF;
    const auto is_meant = [&](const Correlation& one) {
      if (one.op->type == Type::LOGICAL_DELIM_JOIN) return !is_cte;
      return is_cte && one.op->Cast<db::LogicalCTE>().table_index == op.Cast<db::LogicalCTERef>().cte_index;
    };
    const auto found = std::find_if(open_.rbegin(), open_.rend(), is_meant);
    if (found == open_.rend()) return std::nullopt;
    ++found->references;
    if (found->outer.get == nullptr) return std::nullopt;
    const Lineage& outer = found->outer;
    Lineage lineage{.get = outer.get, .open = found->op, .side = is_cte ? Side::kOuter : Side::kSubquery};
    const auto bindings = op.GetColumnBindings();
    const auto outer_bindings = OuterRowsOf(*found->op)->GetColumnBindings();
    for (size_t i = 0; i < bindings.size(); ++i) {
      const auto origin =
          is_cte ? OriginAt(outer, outer_bindings.at(i))
                 : OriginOf(outer, *found->op->Cast<db::LogicalComparisonJoin>().duplicate_eliminated_columns.at(i));
      if (origin) lineage.origins[KeyOf(bindings[i])] = *origin;
    }
    return lineage;
  }

  // DuckDB pairs each outer row with the rows that the subquery gives for that row's values.
  std::optional<Lineage> Joined(db::LogicalOperator& op, Lineage left, Lineage right) {
    using Join = db::JoinType;
    const bool is_pair =
        std::min(left.side, right.side) == Side::kOuter && std::max(left.side, right.side) == Side::kSubquery;
    if (left.open == nullptr || left.open != right.open || !is_pair) return std::nullopt;
    const auto& join = op.Cast<db::LogicalComparisonJoin>();
    const bool is_flipped = left.side == Side::kSubquery;
    Lineage outer = std::move(is_flipped ? right : left);
    Lineage inner = std::move(is_flipped ? left : right);
    outer.origins.merge(inner.origins);
    for (const Comparison& comparison : ComparisonsOf(join))
      inner.needed.Restrict(With(outer, [&](const ClueReader& reader) { return reader.ReadComparison(comparison); }));
    if (join.join_type == Join::INNER || join.join_type == (is_flipped ? Join::RIGHT_SEMI : Join::SEMI)) {
      outer.needed.Restrict(std::move(inner.needed));
    } else if (join.join_type == Join::MARK && !is_flipped) {
      outer.marks[{join.mark_index, 0}] = std::move(inner.needed);
    } else if (join.join_type != (is_flipped ? Join::RIGHT : Join::LEFT)) {
      return std::nullopt;
    }
    outer.side = Side::kJoined;
    return outer;
  }

  void Define(TableIndex table, const Expressions& expressions, Lineage& lineage, bool may_be_filled = false) {
    for (idx_t i = 0; i < expressions.size(); ++i) {
      const Expression* list = UnnestOperand(*expressions[i]);
      const auto origin =
          list == nullptr ? OriginOf(lineage, *expressions[i]) : ClueReader::ElementOf(OriginOf(lineage, *list));
      if (origin) lineage.origins[{table, i}] = *origin;
      if (origin && list != nullptr && !may_be_filled) lineage.needed.Restrict(origin->known);
      const auto column = AsColumn(*expressions[i]);
      if (column && lineage.marks.contains(KeyOf(column->binding)))
        lineage.marks[{table, i}] = lineage.marks[KeyOf(column->binding)];
    }
  }

  static std::optional<Origin> OriginAt(const Lineage& lineage, const db::ColumnBinding& binding) {
    if (binding.table_index != lineage.get->table_index) {
      const auto found = lineage.origins.find(KeyOf(binding));
      return found == lineage.origins.end() ? std::nullopt : std::optional(found->second);
    }
    const Field* field =
        ScanAt(*lineage.get)->FieldAt(lineage.get->GetColumnIds()[binding.column_index].GetPrimaryIndex());
    return field == nullptr ? std::nullopt : std::optional(Origin{.term = field->term(), .is_term = true});
  }

  template <typename Use>
  auto With(const Lineage& lineage, const Use& use) -> std::invoke_result_t<Use, const ClueReader&> {
    const Schema& schema = ScanAt(*lineage.get)->snapshot->schema();
    const auto resolve = [&](const ColumnReference& column) { return OriginAt(lineage, column.binding); };
    const TermReader terms(schema, [&](const ColumnReference& column) {
      const std::optional<Origin> origin = resolve(column);
      return origin && origin->is_term ? schema.Resolve(origin->term) : std::nullopt;
    });
    return use(ClueReader(context_, terms, resolve));
  }

  std::optional<Origin> OriginOf(const Lineage& lineage, const Expression& expression) {
    return With(lineage, [&](const ClueReader& reader) { return reader.OriginOf(expression); });
  }

  Condition ConditionOf(const Lineage& lineage, const Expression& condition) {
    return ReadConjunctions(condition, [&](const Expression& part) {
      const auto column = AsColumn(part);
      if (column && lineage.marks.contains(KeyOf(column->binding))) return lineage.marks.at(KeyOf(column->binding));
      return With(lineage, [&](const ClueReader& reader) { return reader.Read(part); });
    });
  }

  ClientContext& context_;
  std::vector<Correlation> open_;
  std::set<const db::LogicalOperator*> numberings_;
};

bool Unnests(db::LogicalOperator& op) {
  if (op.type == Type::LOGICAL_UNNEST || (op.type == Type::LOGICAL_GET && !op.children.empty())) return true;
  return std::ranges::any_of(op.children, [](const auto& child) { return Unnests(*child); });
}

}  // namespace

void PassCluesOfElements(ClientContext& context, db::LogicalOperator& plan) {
  if (Unnests(plan)) LineageReader(context).Read(plan);
}

}  // namespace lakedex::duck
