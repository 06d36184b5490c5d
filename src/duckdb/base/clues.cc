#include "duckdb/base/clues.h"

#include "common/patterns.h"
#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

using db::ExpressionType;

// Whether a table's leaves of this type have tokens.
bool IsLeafType(const LogicalType& type) {
  return !type.IsNested() && type.id() != LogicalTypeId::VARIANT && FieldOf("", type).is_scalar();
}

// Adds a clue for each scalar of a constant.
void AddLeaves(const Origin& origin, const Value& value, Condition& condition) {
  if (value.IsNull()) return;
  const LogicalTypeId id = value.type().id();
  if (id == LogicalTypeId::STRUCT || id == LogicalTypeId::LIST) {
    const auto& parts =
        id == LogicalTypeId::LIST ? db::ListValue::GetChildren(value) : db::StructValue::GetChildren(value);
    for (const Value& part : parts) AddLeaves(origin, part, condition);
  } else if (!value.type().IsNested() && (origin.is_widened || IsLeafType(value.type()))) {
    condition.clues.push_back({origin.term, Clue::Test::kEquals, {ScalarOf(value)}});
  }
}

Condition EqualsVariant(const Term& term, std::span<const Value> values) {
  Clue clue{term, Clue::Test::kJsonText};
  for (const Value& variant : values) {
    const std::optional<std::string> text = TextOfVariant(variant);
    if (!text) return {};
    clue.values.push_back(Scalar::Bytes(*text));
  }
  return Condition::Of(std::move(clue));
}

// The values are some, of one type, and not NULL.
Condition EqualsOneOf(const Origin& origin, std::span<const Value> values) {
  using Form = Origin::Form;
  const LogicalType& type = values.front().type();
  if (type.id() == LogicalTypeId::VARIANT) return EqualsVariant(origin.term, values);
  if (type.IsNested() || origin.form == Form::kSubstring) {
    std::vector<Condition> alternatives(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (origin.form == Form::kLeaf) AddLeaves(origin, values[i], alternatives[i]);
      if (!type.IsNested()) alternatives[i] = Containing(origin.term, db::StringValue::Get(values[i]));
    }
    return values.size() == 1 ? std::move(alternatives.front()) : Condition::Either(std::move(alternatives));
  }
  if (origin.form == Form::kLeaf && !origin.is_widened && !IsLeafType(type)) return {};
  // A Scalar cannot hold all of these.
  if (type.id() == LogicalTypeId::UHUGEINT) return {};
  Clue clue{origin.term, origin.form == Form::kLeaf   ? Clue::Test::kEquals
                         : origin.form == Form::kJson ? Clue::Test::kJsonText
                                                      : Clue::Test::kJsonNumber};
  std::ranges::transform(values, std::back_inserter(clue.values), ScalarOf);
  return Condition::Of(std::move(clue));
}

// Whether `count`, compared so with `bound`, cannot be 0.
bool RulesOutZero(ExpressionType type, const Value& bound) {
  if (bound.IsNull() || !bound.type().IsIntegral()) return false;
  const double number = bound.GetValue<double>();
  return (type == ExpressionType::COMPARE_GREATERTHAN && number >= 0) ||
         (type == ExpressionType::COMPARE_NOTEQUAL && number == 0) ||
         ((type == ExpressionType::COMPARE_GREATERTHANOREQUALTO || type == ExpressionType::COMPARE_EQUAL) &&
          number > 0);
}

}  // namespace

Condition ReadConjunctions(const Expression& condition, const std::function<Condition(const Expression&)>& read) {
  if (condition.GetExpressionClass() != db::ExpressionClass::BOUND_CONJUNCTION) return read(condition);
  std::vector<Condition> parts;
  for (const auto& child : OperandsOf(condition)) parts.push_back(ReadConjunctions(*child, read));
  if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_OR) return Condition::Either(std::move(parts));
  Condition all;
  for (Condition& part : parts) all.Restrict(std::move(part));
  return all;
}

Condition ClueReader::Read(const Expression& condition) const {
  return ReadConjunctions(condition, [&](const Expression& part) { return ReadSimple(part); });
}

Condition ClueReader::ReadSimple(const Expression& condition) const {
  if (const auto call = AsCall(condition)) return ReadCall(*call);
  if (const Expression* operand = CastOperand(condition))
    return ResultType(*operand).id() == LogicalTypeId::BOOLEAN ? Read(*operand) : Condition();
  if (condition.GetExpressionType() == ExpressionType::COMPARE_IN) {
    std::vector<const Expression*> operands;
    for (const auto& operand : OperandsOf(condition)) operands.push_back(operand.get());
    return ReadOneOf(*operands.front(), std::span(operands).subspan(1));
  }
  if (condition.GetExpressionType() == ExpressionType::OPERATOR_IS_NOT_NULL) {
    const Expression& operand = *OperandsOf(condition).front();
    const auto call = AsCall(operand);
    if (call && IsOneOf(call->name, {"list_position", "array_position"})) return ReadCount(operand);
    const std::optional<Origin> origin = OriginOf(operand);
    return origin && origin->is_element ? origin->known : Condition();
  }
  Condition all;
  for (const Comparison& comparison : AsComparisons(condition)) all.Restrict(ReadComparison(comparison));
  return all;
}

Condition ClueReader::ReadComparison(const Comparison& comparison) const {
  const bool is_flipped = comparison.left->IsFoldable();
  const Expression& operand = is_flipped ? *comparison.right : *comparison.left;
  const Expression* other = is_flipped ? comparison.left : comparison.right;
  const ExpressionType type = is_flipped ? db::FlipComparisonExpression(comparison.type) : comparison.type;
  const auto constant = terms_.ReadScalar(operand) ? std::nullopt : ConstantOf(context_, *other);
  if (!constant || constant->IsNull()) return {};
  Condition all;
  if (type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
    const bool is_true = constant->type().id() == LogicalTypeId::BOOLEAN && constant->GetValue<bool>();
    all = ReadOneOf(operand, {&other, 1});
    if (is_true) all.Restrict(Read(operand));
  }
  if (RulesOutZero(type, *constant)) all.Restrict(ReadCount(operand));
  if (type != ExpressionType::COMPARE_NOTEQUAL || !IsEmptyList(constant)) return all;
  return OriginOf(operand).value_or(Origin()).known;
}

Condition ClueReader::ReadOneOf(const Expression& operand, std::span<const Expression* const> constants,
                                bool is_list) const {
  const auto call = AsCall(operand);
  const bool is_variant_key = call && call->name == kVariantComparator;
  const Expression& value_of = is_variant_key ? *call->arguments.front() : operand;
  std::optional<Origin> origin = OriginOf(value_of);
  if (!origin || terms_.ReadScalar(value_of)) return {};
  db::vector<Value> values;
  for (const Expression* constant : constants) {
    std::optional<Value> value = ConstantOf(context_, *constant);
    if (!value || value->IsNull()) return {};
    values.push_back(std::move(*value));
  }
  if (is_list) values = db::vector<Value>(db::ListValue::GetChildren(values.front()));
  std::erase_if(values, std::mem_fn(&Value::IsNull));
  if (values.empty()) return {};
  if (is_variant_key) return EqualsVariant(origin->term, values);
  Condition equals = EqualsOneOf(*origin, values);
  // An empty list equals one, and has no element.
  if (!values.front().type().IsNested()) equals.Restrict(std::move(origin->known));
  return equals;
}

Condition ClueReader::ReadCount(const Expression& count) const {
  const auto call = AsCall(count);
  if (!call || call->arguments.empty()) return {};
  const Expression& first = *call->arguments.front();
  const Expression* second = call->arguments.back().get();
  const bool is_of_list = ResultType(first).id() == LogicalTypeId::LIST;
  if (call->arguments.size() == 1 && is_of_list && IsOneOf(call->name, {"len", "length", "array_length"}))
    return OriginOf(first).value_or(Origin()).known;
  if (call->arguments.size() != 2) return {};
  if (is_of_list && IsOneOf(call->name, {"list_position", "array_position"})) return ReadOneOf(first, {&second, 1});
  return IsOneOf(call->name, {"position", "strpos", "instr"}) ? ReadPattern({"contains", call->arguments, nullptr})
                                                              : Condition();
}

Condition ClueReader::ReadSomeTrue(const Expression& list) const {
  const auto call = AsCall(list);
  if (!call || !IsListTransform(*call)) return {};
  const auto [inner, body] = Within(*call, OriginOf(*call->arguments.front()));
  return body == nullptr || ResultType(*body).id() != LogicalTypeId::BOOLEAN ? Condition() : inner.Read(*body);
}

Condition ClueReader::ReadCall(const FunctionCall& call) const {
  const std::string_view name = call.name;
  if (call.arguments.size() < 2) return {};
  const Expression* first = call.arguments[0].get();
  const Expression* second = call.arguments[1].get();
  if (IsListSearch(call)) {
    if (first->IsFoldable()) return ReadOneOf(*second, {&first, 1}, true);
    Condition found = ReadOneOf(*first, {&second, 1});
    const auto value = ConstantOf(context_, *second);
    if (value && !value->IsNull() && value->type().id() == LogicalTypeId::BOOLEAN && value->GetValue<bool>())
      found.Restrict(ReadSomeTrue(*first));
    return found;
  }
  if (ResultType(*first).id() == LogicalTypeId::MAP)
    return IsOneOf(name, {"contains", "map_contains"}) ? ReadOneOf(*first, {&second, 1}) : Condition();
  if (ResultType(*first).id() != LogicalTypeId::LIST) return ReadPattern(call);
  if (IsOneOf(name, {"list_aggr", "list_aggregate", "array_aggr", "array_aggregate", "aggregate"}))
    return TextAt(call, 1) == "bool_or" ? ReadSomeTrue(*first) : Condition();
  if (ResultType(*second).id() != LogicalTypeId::LIST) return {};
  if (IsOneOf(name, {"list_has_any", "array_has_any", "&&"}))
    return first->IsFoldable() ? ReadOneOf(*second, {&first, 1}, true) : ReadOneOf(*first, {&second, 1}, true);
  if (name == "<@") std::swap(first, second);
  const auto origin = IsOneOf(name, {"list_has_all", "array_has_all", "@>", "<@"}) ? OriginOf(*first) : std::nullopt;
  const auto wanted = origin ? ConstantOf(context_, *second) : std::nullopt;
  Condition all;
  if (!origin || !wanted || wanted->IsNull()) return all;
  for (const Value& one : db::ListValue::GetChildren(*wanted)) {
    if (!one.IsNull()) all.Restrict(EqualsOneOf(*origin, {&one, 1}));
  }
  return all;
}

std::optional<std::string> ClueReader::TextAt(const FunctionCall& call, size_t place) const {
  if (place >= call.arguments.size()) return "";
  const auto value = ConstantOf(context_, *call.arguments[place]);
  if (!value || value->IsNull() || value->type().id() != LogicalTypeId::VARCHAR) return std::nullopt;
  return db::StringValue::Get(*value);
}

Condition ClueReader::ReadPattern(const FunctionCall& call) const {
  const std::string_view name = call.name;
  if (ResultType(*call.arguments.front()).id() != LogicalTypeId::VARCHAR) return {};
  const std::optional<Origin> origin = OriginOf(*call.arguments.front());
  if (!origin || (origin->form != Origin::Form::kLeaf && origin->form != Origin::Form::kSubstring)) return {};
  const std::optional<std::string> pattern = TextAt(call, 1);
  const std::optional<std::string> option = TextAt(call, 2);
  if (!pattern || !option) return {};
  const Term& term = origin->term;
  if (IsOneOf(name, {"contains", "prefix", "starts_with", "^@", "suffix", "ends_with"}))
    return Containing(term, *pattern);
  if (IsOneOf(name, {"~~", "~~*", "like_escape", "ilike_escape"})) return MatchingLike(term, *pattern, *option);
  if (name == "~~~") return MatchingGlob(term, *pattern);
  if (!IsOneOf(name, {"regexp_matches", "regexp_full_match"})) return {};
  if (option->find_first_not_of("cilmnps") != std::string::npos) return Containing(term, "");
  return option->find('l') != std::string::npos ? Containing(term, *pattern) : MatchingRe2(term, *pattern);
}

}  // namespace lakedex::duck
