#include "duckdb/base/predicates.h"

#include <algorithm>

#include "common/patterns.h"
#include "duckdb/base/clues.h"
#include "duckdb/base/conversions.h"
#include "duckdb/base/derive.h"
#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

using db::ExpressionClass;
using db::ExpressionType;

ValueSet PointsOf(std::span<const Value> values) {
  std::vector<Scalar> scalars;
  scalars.reserve(values.size());
  for (const Value& value : values) scalars.push_back(ScalarOf(value));
  return ValueSet::OneOf(std::move(scalars));
}

// It may hold more than `values`.
ValueSet SetAround(std::span<const Value> values) {
  if (values.size() <= kMostLookupKeys) return PointsOf(values);
  Range around = Range::Point(ScalarOf(values.front()));
  for (const Value& value : values) {
    const Scalar scalar = ScalarOf(value);
    if (scalar < around.low) around.low = scalar;
    if (scalar > around.high) around.high = scalar;
  }
  return ValueSet({around});
}

std::optional<ValueSet> Compared(ExpressionType type, const Scalar& value) {
  if (type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) return ValueSet::Equal(value);
  if (type == ExpressionType::COMPARE_DISTINCT_FROM) return ValueSet::Equal(value).Complement();
  if (value.is_null()) return ValueSet();
  switch (type) {
    case ExpressionType::COMPARE_EQUAL:
      return ValueSet::Equal(value);
    case ExpressionType::COMPARE_NOTEQUAL:
      return ValueSet::Equal(value).Complement().Intersect(ValueSet::NotNull());
    case ExpressionType::COMPARE_LESSTHAN:
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return ValueSet::Below(value, type == ExpressionType::COMPARE_LESSTHANOREQUALTO);
    case ExpressionType::COMPARE_GREATERTHAN:
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return ValueSet::Above(value, type == ExpressionType::COMPARE_GREATERTHANOREQUALTO);
    default:
      return std::nullopt;
  }
}

Predicate Only(const std::optional<Field>& column, std::optional<ValueSet> values) {
  Predicate predicate;
  if (column && values) predicate.emplace(column->term(), std::move(*values));
  return predicate;
}

// What an IN tests, in any spelling, or null.
const Expression* OperandOf(const Expression& condition) {
  if (condition.GetExpressionType() == ExpressionType::COMPARE_IN) return OperandsOf(condition).front().get();
  const auto call = AsCall(condition);
  return call && IsListSearch(*call) ? call->arguments[1].get() : nullptr;
}

// The parts of `(a, b)`, which may be cast to other types as a whole. Null for anything else.
const Expressions* TupleOf(const Expression& operand) {
  const Expression* uncast = CastOperand(operand);
  const auto call = AsCall(uncast == nullptr ? operand : *uncast);
  const bool is_tuple = call && call->name == "row" && ResultType(operand).InternalType() == db::PhysicalType::STRUCT;
  return is_tuple ? &call->arguments : nullptr;
}

// The `text` of `left(text, n)` or `substr(text, 1, n)`. Null for anything else.
const Expression* TextStartedBy(const Expression& operand) {
  const auto call = AsCall(operand);
  if (!call || call->arguments.size() < 2 || ResultType(*call->arguments[0]) != LogicalType::VARCHAR) return nullptr;
  const Value* first = IsOneOf(call->name, {"substr", "substring"}) ? AsConstant(*call->arguments[1]) : nullptr;
  const bool is_start = call->name == "left" || (first != nullptr && !first->IsNull() && *first == Value::BIGINT(1));
  return is_start ? call->arguments[0].get() : nullptr;
}

// Returns whether it understood the test.
bool RestrictByTest(Predicate& predicate, const Field& column, const FilterTest& test) {
  const Field* field = &column;
  Term term = column.term();
  for (const idx_t place : test.path) {
    if (field->kind != TypeKind::kStruct || !term.is_field()) return false;
    field = &field->children.at(place);
    term.path.push_back(field->id);
  }
  if (test.type == ExpressionType::INVALID || !field->is_scalar()) return false;
  std::optional<ValueSet> values;
  if (test.type == ExpressionType::OPERATOR_IS_NOT_NULL) {
    values = ValueSet::NotNull();
  } else if (test.type == ExpressionType::COMPARE_IN) {
    values = PointsOf(test.values);
  } else {
    values = Compared(test.type, ScalarOf(test.values.front()));
  }
  if (values) Restrict(predicate, term, *values);
  return values.has_value();
}

}  // namespace

ValueSet InList::ToSet() const {
  return SetAround(values);
}

std::optional<db::vector<Value>> PredicateReader::ListOf(const Expression& condition) const {
  db::vector<Value> values;
  if (condition.GetExpressionType() == ExpressionType::COMPARE_IN) {
    const Expressions& children = OperandsOf(condition);
    values.reserve(children.size());
    for (size_t i = 1; i < children.size(); ++i) {
      auto value = ConstantOf(context_, *children[i]);
      if (!value) return std::nullopt;
      values.push_back(std::move(*value));
    }
  } else {
    const auto list = ConstantOf(context_, *AsCall(condition).value().arguments[0]);
    if (!list) return std::nullopt;
    if (!list->IsNull()) values = db::ListValue::GetChildren(*list);
  }
  std::erase_if(values, [](const Value& value) { return value.IsNull(); });
  return values;
}

std::optional<InList> PredicateReader::ReadInList(const Expression& condition) const {
  const Expression* operand = OperandOf(condition);
  const auto column = operand == nullptr ? std::nullopt : terms_.ReadScalar(*operand);
  auto values = column ? ListOf(condition) : std::nullopt;
  const auto fits = [&](const Value& value) { return value.type() == ResultType(*operand); };
  if (!column || !values || !std::ranges::all_of(*values, fits)) return std::nullopt;
  return InList{column->term(), operand, std::move(*values)};
}

// Within tuples, NULL can equal NULL.
Predicate PredicateReader::ReadTuples(const Expression& operand, const db::vector<Value>& tuples) const {
  const Expressions& tuple = *TupleOf(operand);
  Predicate predicate;
  for (size_t i = 0; i < tuple.size(); ++i) {
    const LogicalType& type = db::StructType::GetChildType(ResultType(operand), i);
    const auto column = terms_.ReadScalar(*db::BoundCastExpression::AddCastToType(context_, tuple[i]->Copy(), type));
    db::vector<Value> values;
    for (const Value& one : tuples) {
      if (one.type().InternalType() != db::PhysicalType::STRUCT || db::StructType::GetChildType(one.type(), i) != type)
        return {};
      values.push_back(db::StructValue::GetChildren(one)[i]);
    }
    if (column) Restrict(predicate, column->term(), SetAround(values));
  }
  return predicate;
}

Predicate PredicateReader::ReadComparison(const Comparison& comparison) const {
  const auto [type, left, right] = comparison;
  const bool is_flipped = left->IsFoldable();
  const Expression& operand = is_flipped ? *right : *left;
  const bool is_tuple = type == ExpressionType::COMPARE_EQUAL && TupleOf(operand) != nullptr;
  const auto column = Converted::Read(terms_, operand);
  const bool is_start = !column && type == ExpressionType::COMPARE_EQUAL && TextStartedBy(operand) != nullptr;
  const auto value = column || is_tuple || is_start ? ConstantOf(context_, is_flipped ? *left : *right) : std::nullopt;
  if (value && is_tuple) return value->IsNull() ? Predicate() : ReadTuples(operand, {*value});
  if (!value || (!value->IsNull() && value->type() != ResultType(operand))) return {};
  if (is_start) {
    if (value->IsNull()) return {};
    return Only(terms_.ReadScalar(*TextStartedBy(operand)), ValueSet::StartingWith(db::StringValue::Get(*value)));
  }
  return Undoing(column.value(), Compared(is_flipped ? db::FlipComparisonExpression(type) : type, ScalarOf(*value)));
}

Predicate PredicateReader::ReadOperator(const Expression& condition) const {
  const Expressions& operands = OperandsOf(condition);
  const auto column = operands.empty() ? std::nullopt : terms_.ReadScalar(*operands.front());
  switch (condition.GetExpressionType()) {
    case ExpressionType::OPERATOR_IS_NULL:
      return Only(column, ValueSet::Equal(Scalar()));
    case ExpressionType::OPERATOR_IS_NOT_NULL:
      return Only(column, ValueSet::NotNull());
    case ExpressionType::OPERATOR_NOT:
      return Only(column, ValueSet::Equal(Scalar::Integer(0)));
    default:
      return {};
  }
}

Predicate PredicateReader::Undoing(const Converted& operand, std::optional<ValueSet> values) const {
  if (values) values = operand.Preimage(context_, std::move(*values));
  return values ? Predicate{{operand.term(), std::move(*values)}} : Predicate();
}

Predicate PredicateReader::ReadConvertedList(const Expression& condition, const Expression& operand) const {
  const auto column = Converted::Read(terms_, operand);
  const auto values = column ? ListOf(condition) : std::nullopt;
  const auto fits = [&](const Value& value) { return value.type() == ResultType(operand); };
  return column && values && std::ranges::all_of(*values, fits) ? Undoing(*column, SetAround(*values)) : Predicate();
}

Predicate PredicateReader::ReadPattern(const FunctionCall& call) const {
  const bool is_prefix = IsOneOf(call.name, {"prefix", "starts_with", "^@"});
  const bool ignores_case = IsOneOf(call.name, {"~~*", "ilike_escape"});
  if (!is_prefix && !ignores_case && !IsOneOf(call.name, {"~~", "like_escape", "~~~"})) return {};
  const auto column = call.arguments.size() < 2 ? std::nullopt : terms_.ReadScalar(*call.arguments[0]);
  if (!column || column->kind != TypeKind::kString) return {};
  // The pattern, and its escape.
  std::array<std::string, 2> texts;
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const auto text = ConstantOf(context_, *call.arguments[i]);
    if (!text || text->IsNull()) return {};
    texts.at(i - 1) = db::StringValue::Get(*text);
  }
  const auto& [pattern, escape] = texts;
  if (is_prefix) return pattern.empty() ? Predicate() : Only(column, ValueSet::StartingWith(pattern));
  if (!ignores_case)
    return Only(column, call.name == "~~~" ? StartingAsGlob(pattern) : StartingAsLike(pattern, escape));

  // ILIKE is LIKE on the lower case of both.
  Term lower = column->term();
  lower.extractor = FindExtractor("lower");
  auto values = StartingAsLike(Lowered(pattern), escape);
  return values ? Predicate{{lower, std::move(*values)}} : Predicate();
}

Predicate PredicateReader::ReadSimple(const Expression& condition) const {
  if (const auto list = ReadInList(condition)) return {{list->term, list->ToSet()}};
  if (const Expression* operand = OperandOf(condition)) {
    if (TupleOf(*operand) == nullptr) return ReadConvertedList(condition, *operand);
    const auto tuples = ListOf(condition);
    return tuples ? ReadTuples(*operand, *tuples) : Predicate();
  }
  // A term that is a condition by itself is a boolean.
  if (const auto flag = terms_.ReadScalar(condition)) return Only(flag, ValueSet::Equal(Scalar::Integer(1)));
  if (const auto call = AsCall(condition)) return ReadPattern(*call);
  if (condition.GetExpressionClass() == ExpressionClass::BOUND_OPERATOR) return ReadOperator(condition);
  Predicate predicate;
  for (const Comparison& comparison : AsComparisons(condition)) Restrict(predicate, ReadComparison(comparison));
  return predicate;
}

Condition PredicateReader::Read(const Expression& condition) const {
  return ReadConjunctions(condition, [&](const Expression& part) {
    Condition known = ClueReader(context_, terms_).Read(part);
    known.all = ReadSimple(part);
    return known;
  });
}

bool RestrictByFilter(Predicate& predicate, const Field& column, const TableFilter& filter) {
  bool is_exact = true;
  ForEachTest(filter, [&](const FilterTest& test) {
    if (!RestrictByTest(predicate, column, test) && !test.is_optional) is_exact = false;
  });
  return is_exact;
}

}  // namespace lakedex::duck
