#include "duckdb/optimizer/key_paths.h"

#include "duckdb/optimizer/source.h"

namespace lakedex::duck {
namespace {

using Type = db::LogicalOperatorType;
// Gives what stands for a column below an operator, or null if a filter on it must stay above.
using Substitute = std::function<db::unique_ptr<Expression>(const Expression& column, const db::ColumnBinding&)>;

bool Replace(db::unique_ptr<Expression>& expression, const Substitute& substitute) {
  if (const auto column = AsColumn(*expression)) {
    expression = substitute(*expression, column->binding);
    return expression != nullptr;
  }
  bool is_whole = true;
  db::ExpressionIterator::EnumerateChildren(
      *expression, [&](db::unique_ptr<Expression>& child) { is_whole = is_whole && Replace(child, substitute); });
  return is_whole;
}

// DuckDB packs values into smaller types around an aggregate or a sort.
void RemovePacking(db::unique_ptr<Expression>& expression) {
  db::ExpressionIterator::EnumerateChildren(*expression, RemovePacking);
  const auto outer = AsCall(*expression);
  const auto inner =
      outer && outer->name.starts_with("__internal_decompress") ? AsCall(*outer->arguments[0]) : std::nullopt;
  if (inner && inner->name.starts_with("__internal_compress")) expression = inner->arguments[0]->Copy();
}

bool IsAmong(const Expression& column, const Expressions& expressions) {
  return std::ranges::any_of(expressions, [&](const auto& one) { return one->Equals(column); });
}

// Whether rows that differ in the column have no effect on each other there.
bool KeepsApart(db::LogicalOperator& op, const Expression& column) {
  if (op.type == Type::LOGICAL_DISTINCT) return IsAmong(column, op.Cast<db::LogicalDistinct>().distinct_targets);
  return std::ranges::all_of(op.expressions, [&](const auto& window) {
    return IsAmong(column, PartitionsOf(window->template Cast<db::BoundWindowExpression>()));
  });
}

class Tracer {
 public:
  void Trace(db::LogicalOperator& op, db::unique_ptr<Expression> key, bool streams) {
    const auto descend = [&](bool keeps_streaming, const Substitute& substitute, size_t child = 0) {
      db::unique_ptr<Expression> below = key->Copy();
      if (Replace(below, substitute)) Trace(*op.children[child], std::move(below), streams && keeps_streaming);
    };
    switch (op.type) {
      case Type::LOGICAL_GET:
        return Arrive(op, std::move(key), streams);
      case Type::LOGICAL_PROJECTION:
        return descend(true, [&](const Expression&, const db::ColumnBinding& binding) {
          const bool is_own = binding.table_index == op.Cast<db::LogicalProjection>().table_index;
          return is_own ? op.expressions[binding.column_index]->Copy() : nullptr;
        });
      case Type::LOGICAL_AGGREGATE_AND_GROUP_BY:
        return descend(false, [&](const Expression&, const db::ColumnBinding& binding) {
          const auto& aggregate = op.Cast<db::LogicalAggregate>();
          const bool is_group = binding.table_index == aggregate.group_index && aggregate.grouping_sets.size() <= 1;
          return is_group ? aggregate.groups[binding.column_index]->Copy() : nullptr;
        });
      case Type::LOGICAL_WINDOW:
      case Type::LOGICAL_DISTINCT:
        return descend(false, [&](const Expression& column, const db::ColumnBinding&) {
          return KeepsApart(op, column) ? column.Copy() : nullptr;
        });
      case Type::LOGICAL_UNION:
        for (size_t child = 0; child < op.children.size(); ++child) {
          descend(false, std::bind_front(OutputOfBranch, std::ref(op), child), child);
        }
        return;
      case Type::LOGICAL_ORDER_BY:
        return Trace(*op.children.front(), std::move(key), false);
      default:
        if (HandsRowsOn(op)) Trace(*op.children.front(), std::move(key), streams);
    }
  }

  std::vector<KeyPath> paths;

 private:
  static bool HandsRowsOn(db::LogicalOperator& op) {
    const auto* join = HashJoinAt(op);
    return op.type == Type::LOGICAL_FILTER || op.type == Type::LOGICAL_UNNEST || IsWaitForKeys(op) ||
           (join != nullptr && !db::PropagatesBuildSide(join->join_type));
  }

  static db::unique_ptr<Expression> OutputOfBranch(db::LogicalOperator& op, size_t child, const Expression& column,
                                                   const db::ColumnBinding& binding) {
    if (binding.table_index != op.Cast<db::LogicalSetOperation>().table_index) return nullptr;
    return db::make_uniq<db::BoundColumnRefExpression>(ResultType(column),
                                                       op.children[child]->GetColumnBindings()[binding.column_index]);
  }

  void Arrive(db::LogicalOperator& op, db::unique_ptr<Expression> key, bool streams) {
    if (ScanAt(op) == nullptr) return;
    auto& get = op.Cast<db::LogicalGet>();
    RemovePacking(key);
    if (auto converted = Converted::Read(TermsAbove(get, get), *key)) paths.push_back({&get, *converted, streams});
  }
};

}  // namespace

std::vector<KeyPath> PathsOfKey(db::LogicalOperator& op, const Expression& key) {
  Tracer tracer;
  tracer.Trace(op, key.Copy(), true);
  return std::move(tracer.paths);
}

}  // namespace lakedex::duck
