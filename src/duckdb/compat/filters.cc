#include "duckdb/compat/filters.h"

#include <algorithm>

#include "duckdb/compat/expressions.h"

namespace lakedex::duck {

using db::ExpressionType;
using TestVisitor = std::function<void(const FilterTest&)>;

#if LAKEDEX_DUCKDB_MAJOR == 1

namespace {

void VisitTests(const TableFilter& filter, std::vector<idx_t> path, bool is_optional, const TestVisitor& visit) {
  using Type = db::TableFilterType;
  switch (filter.filter_type) {
    case Type::STRUCT_EXTRACT:
      path.push_back(filter.Cast<db::StructFilter>().child_idx);
      return VisitTests(*filter.Cast<db::StructFilter>().child_filter, path, is_optional, visit);
    case Type::OPTIONAL_FILTER:
      if (const auto& child = filter.Cast<db::OptionalFilter>().child_filter) VisitTests(*child, path, true, visit);
      return;
    case Type::CONJUNCTION_AND:
      for (const auto& child : filter.Cast<db::ConjunctionAndFilter>().child_filters) {
        VisitTests(*child, path, is_optional, visit);
      }
      return;
    case Type::CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<db::ConstantFilter>();
      return visit({comparison.comparison_type, {&comparison.constant, 1}, path, is_optional});
    }
    case Type::IN_FILTER:
      return visit({ExpressionType::COMPARE_IN, filter.Cast<db::InFilter>().values, path, is_optional});
    case Type::IS_NOT_NULL:
      return visit({ExpressionType::OPERATOR_IS_NOT_NULL, {}, path, is_optional});
    default:
      return visit({.is_optional = is_optional});
  }
}

const TableFilter* FilterIn(const db::TableFilterSet& set, idx_t key) {
  const auto found = set.filters.find(key);
  return found == set.filters.end() ? nullptr : found->second.get();
}

}  // namespace

void ForEachTest(const TableFilter& filter, const TestVisitor& visit) {
  VisitTests(filter, {}, false, visit);
}

bool HasExpression(const TableFilter& filter) {
  if (filter.filter_type != db::TableFilterType::CONJUNCTION_AND) {
    return filter.filter_type == db::TableFilterType::EXPRESSION_FILTER;
  }
  return std::ranges::any_of(filter.Cast<db::ConjunctionAndFilter>().child_filters,
                             [](const auto& child) { return HasExpression(*child); });
}

const TableFilter* FilterOn(const db::TableFunctionInitInput& input, idx_t place) {
  return input.filters ? FilterIn(*input.filters, place) : nullptr;
}

const TableFilter* FilterOn(const db::LogicalGet& get, idx_t place) {
  return FilterIn(get.table_filters, get.GetColumnIds()[place].GetPrimaryIndex());
}

void PutFilter(db::TableFilterSet& set, idx_t place, const TableFilter& filter) {
  set.filters[place] = filter.Copy();
}

db::unique_ptr<TableFilter> WithInHint(const TableFilter* filter, const db::vector<Value>& values) {
  db::TableFilterSet set;
  if (filter != nullptr) set.PushFilter(db::ColumnIndex(0), filter->Copy());
  set.PushFilter(db::ColumnIndex(0), db::make_uniq<db::OptionalFilter>(db::make_uniq<db::InFilter>(values)));
  return std::move(set.filters[0]);
}

#else

namespace {

const db::ExpressionFilter& AsExpressionFilter(const TableFilter& filter) {
  return db::ExpressionFilter::GetExpressionFilter(filter, "lakedex");
}

// Whether `operand` is the column, or a field of it.
bool FindPath(const Expression& operand, std::vector<idx_t>& path) {
  if (operand.GetExpressionClass() == db::ExpressionClass::BOUND_REF) return true;
  const auto call = AsCall(operand);
  if (!call || (call->name != "struct_extract" && call->name != "struct_extract_at")) return false;
  if (!FindPath(*call->arguments.front(), path)) return false;
  path.push_back(call->data->Cast<db::StructExtractBindData>().index);
  return true;
}

void VisitTest(ExpressionType type, const Expression& operand, const std::vector<const Expression*>& constants,
               bool is_optional, const TestVisitor& visit) {
  std::vector<idx_t> path;
  std::vector<Value> values;
  for (const Expression* constant : constants) {
    const Value* value = AsConstant(*constant);
    if (value != nullptr && !value->IsNull() && value->type() == ResultType(operand)) values.push_back(*value);
  }
  const bool is_plain = values.size() == constants.size() && FindPath(operand, path);
  visit(is_plain ? FilterTest{type, values, path, is_optional} : FilterTest{.is_optional = is_optional});
}

void VisitTests(const Expression& condition, bool is_optional, const TestVisitor& visit) {
  const ExpressionType type = condition.GetExpressionType();
  if (type == ExpressionType::CONJUNCTION_AND) {
    for (const auto& child : OperandsOf(condition)) VisitTests(*child, is_optional, visit);
  } else if (type == ExpressionType::COMPARE_IN || type == ExpressionType::OPERATOR_IS_NOT_NULL) {
    const Expressions& operands = OperandsOf(condition);
    std::vector<const Expression*> constants;
    for (size_t i = 1; i < operands.size(); ++i) constants.push_back(operands[i].get());
    VisitTest(type, *operands.front(), constants, is_optional, visit);
  } else if (const auto comparisons = AsComparisons(condition); !comparisons.empty()) {
    for (const Comparison& one : comparisons) VisitTest(one.type, *one.left, {one.right}, is_optional, visit);
  } else if (const auto inner = db::ExpressionFilter::GetOptionalFilterChild(condition)) {
    VisitTests(*inner, true, visit);
  } else {
    visit({.is_optional = is_optional || db::ExpressionFilter::IsRootOptionalExpression(condition)});
  }
}

bool MayFail(const Expression& condition) {
  if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
    return std::ranges::any_of(OperandsOf(condition), [](const auto& child) { return MayFail(*child); });
  }
  if (db::ExpressionFilter::IsRootOptionalExpression(condition)) return false;
  bool is_plain = true;
  VisitTests(condition, false, [&](const FilterTest& test) { is_plain &= test.type != ExpressionType::INVALID; });
  return !is_plain;
}

}  // namespace

void ForEachTest(const TableFilter& filter, const TestVisitor& visit) {
  VisitTests(*AsExpressionFilter(filter).expr, false, visit);
}

bool HasExpression(const TableFilter& filter) {
  return MayFail(*AsExpressionFilter(filter).expr);
}

const TableFilter* FilterOn(const db::TableFunctionInitInput& input, idx_t place) {
  return input.filters ? input.filters->TryGetFilterByColumnIndex(db::ProjectionIndex(place)).get() : nullptr;
}

const TableFilter* FilterOn(const db::LogicalGet& get, idx_t place) {
  return get.table_filters.TryGetFilterByColumnIndex(db::ProjectionIndex(place)).get();
}

void PutFilter(db::TableFilterSet& set, idx_t place, const TableFilter& filter) {
  set.SetFilterByColumnIndex(db::ProjectionIndex(place), AsExpressionFilter(filter).Copy());
}

db::unique_ptr<TableFilter> WithInHint(const TableFilter* filter, const db::vector<Value>& values) {
  const LogicalType& type = values.front().type();
  auto hint = db::CreateOptionalFilterExpression(
      db::ExpressionFilter::CreateInExpression(db::make_uniq<db::BoundReferenceExpression>(type, 0), values), type);
  if (filter != nullptr) {
    hint = db::make_uniq<db::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND,
                                                         AsExpressionFilter(*filter).expr->Copy(), std::move(hint));
  }
  return db::make_uniq<db::ExpressionFilter>(std::move(hint));
}

#endif

}  // namespace lakedex::duck
