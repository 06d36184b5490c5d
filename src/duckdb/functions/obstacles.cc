#include "duckdb/functions/obstacles.h"

#include <ranges>

#include "duckdb/base/clues.h"
#include "duckdb/base/settings.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/key_paths.h"
#include "duckdb/optimizer/source.h"
#include "table/files/pattern.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;

std::string Shown(const Expression& expression) {
  constexpr size_t kLongest = 120;
  std::string text = expression.ToString();
  if (text.starts_with('(') && text.ends_with(')') && !AsComparisons(expression).empty()) {
    text = text.substr(1, text.size() - 2);
  }
  if (text.size() > kLongest) text = text.substr(0, text.rfind(' ', kLongest) + 1) + "...";
  return Concat("`", text, "`");
}

// The expression that takes the column as its operand. Null if there is none.
const Expression* ParentOfColumn(const Expression& expression, const PushedCondition& condition, int id) {
  const Expression* parent = nullptr;
  db::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
    if (parent != nullptr) return;
    const auto column = AsColumn(child);
    const auto known = column ? condition.columns.find(column->binding.column_index) : condition.columns.end();
    parent =
        known != condition.columns.end() && known->second == id ? &expression : ParentOfColumn(child, condition, id);
  });
  return parent;
}

std::string WithinCondition(const PushedCondition& condition, const ColumnRef& key) {
  const Expression& whole = *condition.expression;
  const Expression* parent = ParentOfColumn(whole, condition, key.term.id);
  if (parent == nullptr) return "";
  const std::string start = Concat("It cannot look up ", Shown(whole));
  if (whole.GetExpressionType() == db::ExpressionType::CONJUNCTION_OR) {
    return start + ", since an OR needs an index for each of its branches.";
  }
  if (CastOperand(*parent) != nullptr) {
    return Concat(start, ", since the cast to ", ResultType(*parent).ToString(),
                  " may give one value for many. Write the constant in the column's own type.");
  }
  const auto call = AsCall(*parent);
  if (!call) return start + (key.term.is_column() ? "." : Concat(", since its key is ", Quote(key.name), "."));
  if (IsOneOf(call->name, {"~~", "~~*", "~~~", "like_escape", "ilike_escape", "contains", "suffix", "regexp_matches",
                           "regexp_full_match"})) {
    return start +
           ". A pattern needs a search index with that column as text; or a key, if it starts with literal text. For "
           "ILIKE that key is lower() of the column.";
  }
  return Concat(start, ", since ", Quote(call->name), " stands between the column and the comparison.");
}

bool IsJoinedOn(db::LogicalComparisonJoin& join, size_t side, const db::LogicalGet& get, const Term& term) {
  return std::ranges::any_of(ComparisonsOf(join), [&](const Comparison& condition) {
    return std::ranges::any_of(PathsOfKey(*join.children[side], side == 0 ? *condition.left : *condition.right),
                               [&](const KeyPath& path) { return path.get == &get && path.key.term() == term; });
  });
}

std::string WithinJoin(db::LogicalOperator& op, const db::LogicalGet& get, const ColumnRef& key) {
  if (op.type != Type::LOGICAL_COMPARISON_JOIN) return "";
  auto& join = op.Cast<db::LogicalComparisonJoin>();
  const std::string start = Concat("The query joins on ", Quote(key.name), ", but ");
  if (IsJoinedOn(join, 1, get, key.term)) return start + "DuckDB reads this side of the join first.";
  if (!IsJoinedOn(join, 0, get, key.term)) return "";
  return start + (DropsUnmatchedProbes(join) ? "DuckDB expects too many rows from the other side to look each up. If "
                                               "they turn out few, it is used after all, as a profile shows."
                                             : "that join needs the rows without a match too.");
}

// What an operator is called, if a filter cannot always pass it.
std::string_view BarrierName(const db::LogicalOperator& op) {
  static const std::map<Type, std::string_view> kNames = {
      {Type::LOGICAL_LIMIT, "a LIMIT"},
      {Type::LOGICAL_TOP_N, "a LIMIT"},
      {Type::LOGICAL_SAMPLE, "a sample"},
      {Type::LOGICAL_WINDOW, "a window"},
      {Type::LOGICAL_DISTINCT, "a DISTINCT"},
      {Type::LOGICAL_AGGREGATE_AND_GROUP_BY, "an aggregate"},
      {Type::LOGICAL_MATERIALIZED_CTE, "a CTE that is computed once"}};
  const auto found = kNames.find(op.type);
  return found == kNames.end() ? "" : found->second;
}

// Empty if the query has no condition on the key.
std::string ObstacleTo(const ColumnRef& key, std::span<db::LogicalOperator* const> above, db::LogicalGet& get) {
  const ScanBind& scan = *ScanAt(get);
  for (const PushedCondition& condition : scan.pushed) {
    if (std::string text = WithinCondition(condition, key); !text.empty()) return text;
  }
  if (!scan.compared.contains(key.term.id)) return "";
  for (db::LogicalOperator* op : above) {
    if (std::string text = WithinJoin(*op, get, key); !text.empty()) return text;
  }
  for (const db::LogicalOperator* op : std::views::reverse(above)) {
    if (const std::string_view name = BarrierName(*op); !name.empty()) {
      return Concat("The query compares ", Quote(key.name), " only above ", name, ", which needs the other rows too.");
    }
  }
  return Concat("The query tests ", Quote(key.name), " only within an expression or a join that it cannot look up.");
}

bool Overlap(const std::string& one, const std::string& other) {
  return (one + "/").starts_with(other + "/") || other.starts_with(one + "/");
}

// Null if it is damaged or out of reach.
std::shared_ptr<const IndexState> HeadIfIntact(const Io& io, const Index& index) {
  try {
    return index.RecentHead(io);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    return nullptr;
  }
}

}  // namespace

void NameObstacles(ClientContext& context, std::span<db::LogicalOperator* const> above, db::LogicalGet& get,
                   ScanPlan& plan) {
  const DuckEngine engine(context);
  for (const Index& index : IndexesOf(engine.io(), HomeOf(context), ScanAt(get)->snapshot->info().table_id)) {
    const auto rejection = std::ranges::find(plan.rejections, index.name(), &Rejection::index);
    const bool is_read_whole = plan.index && plan.index->index.name() == index.name() &&
                               !IsFiltered(plan.index->state->definition, *plan.index->request);
    if (!is_read_whole && (rejection == plan.rejections.end() || rejection->code != "NO_KEY_FILTER")) continue;
    const auto head = HeadIfIntact(engine.io(), index);
    if (!head) continue;
    const Definition& definition = head->definition;
    for (const ColumnRef& key :
         std::span(definition.keys).first(definition.kind->SearchableKeys(definition.keys.size()))) {
      const std::string obstacle = ObstacleTo(key, above, get);
      if (obstacle.empty()) continue;
      if (is_read_whole) {
        plan.rejections.push_back({index.name(), "NO_KEY_FILTER", obstacle + " So the query reads all of this index."});
      } else if (definition.kind->entry_order() != nullptr) {
        rejection->message = obstacle + " Compare the key itself with constants, or index what the query filters.";
      } else {
        rejection->message = Concat(obstacle, " ", rejection->message);
      }
      break;
    }
  }
}

void NameIndexesUsed(ScanPlan& plan) {
  std::vector<std::string> used = PlanFiles::IndexesOf(plan);
  for (std::string& name : used) name = Quote(name);
  for (Rejection& rejection : plan.rejections) {
    const auto is_named = [&](const std::string& name) {
      return name == Quote(rejection.index) || rejection.message.find("index " + name) != std::string::npos;
    };
    if (!used.empty() && std::ranges::none_of(used, is_named)) {
      rejection.message += Concat(" The query uses ", Join(used, ", "), " instead.");
    }
  }
}

void NameNearIndexes(ClientContext& context, const Snapshot& snapshot, ScanPlan& plan) {
  const auto rejection = std::ranges::find(plan.rejections, "NO_INDEX", &Rejection::code);
  if (rejection == plan.rejections.end()) return;
  const DuckEngine engine(context);
  const std::string place = files::Pattern(snapshot.info().root).base();
  for (const Index& index : IndexesIn(engine.io(), HomeOf(context))) {
    const auto head = HeadIfIntact(engine.io(), index);
    if (!head || !Overlap(files::Pattern(head->definition.source).base(), place)) continue;
    rejection->message += Concat(" The index ", Quote(index.name()), " is of the ", head->definition.format, " source ",
                                 Quote(head->definition.source), ", and serves only queries on that.");
    return;
  }
}

}  // namespace lakedex::duck
