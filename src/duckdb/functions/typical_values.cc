#include "duckdb/functions/typical_values.h"

#include <algorithm>

#include "duckdb/base/settings.h"
#include "duckdb/base/terms.h"
#include "duckdb/base/values.h"
#include "duckdb/catalog/private_catalogs.h"
#include "duckdb/engine/engine.h"
#include "duckdb/optimizer/source.h"
#include "planner/advisor/sample.h"

namespace lakedex::duck {
namespace {

// Within the stand-ins for a parameter of unknown type. As a text it is long enough to be searched for.
constexpr std::string_view kMark = "1234567";

struct SourceColumn {
  std::shared_ptr<const Snapshot> snapshot;
  Field field;

  std::string Key() const { return Concat(field.name, " ", snapshot->info().cache_key); }
};

// What a query does with a parameter.
struct ParameterUse {
  enum class Role : uint8_t { kValue, kLowBound, kHighBound, kPattern, kList };

  LogicalType type;
  std::optional<SourceColumn> column;
  Role role = Role::kValue;
};

using ParameterUses = std::map<std::string, ParameterUse>;
using Role = ParameterUse::Role;

class UseFinder {
 public:
  // Unless `marked` is empty, a constant with the mark stands for that parameter.
  UseFinder(db::LogicalOperator& plan, std::string marked, ParameterUses& uses)
      : plan_(plan), marked_(std::move(marked)), uses_(uses) {}

  void Visit(db::LogicalOperator& op) {
    for (auto& child : op.children) Visit(*child);
    db::LogicalOperatorVisitor::EnumerateExpressions(op, [&](db::unique_ptr<Expression>* one) { Visit(**one); });
  }

 private:
  void Visit(const Expression& expression) {
    using enum db::ExpressionType;
    for (const auto& [type, left, right] : AsComparisons(expression)) {
      const bool is_above = type == COMPARE_GREATERTHAN || type == COMPARE_GREATERTHANOREQUALTO;
      const bool is_below = type == COMPARE_LESSTHAN || type == COMPARE_LESSTHANOREQUALTO;
      Note(*right, left, is_above ? Role::kLowBound : is_below ? Role::kHighBound : Role::kValue);
      Note(*left, right, is_below ? Role::kLowBound : is_above ? Role::kHighBound : Role::kValue);
    }
    if (expression.GetExpressionType() == COMPARE_IN) {
      for (const auto& item : OperandsOf(expression)) Note(*item, OperandsOf(expression).front().get(), Role::kValue);
    }
    if (const auto call = AsCall(expression);
        call && ResultType(expression).id() == LogicalTypeId::BOOLEAN && call->arguments.size() > 1) {
      Note(*call->arguments[1], call->arguments[0].get(), call->name.starts_with("~~") ? Role::kPattern : Role::kValue);
      if (ResultType(*call->arguments[0]).IsNested()) Note(*call->arguments[0], call->arguments[1].get(), Role::kList);
    }
    if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_PARAMETER)
      Note(expression, nullptr, Role::kValue);
    db::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) { Visit(child); });
  }

  void Note(const Expression& operand, const Expression* other, Role role) {
    if (const Expression* uncast = CastOperand(operand)) return Note(*uncast, other, role);
    const bool is_marked =
        !marked_.empty() && operand.IsFoldable() && operand.ToString().find(kMark) != std::string::npos;
    if (!is_marked && operand.GetExpressionClass() != db::ExpressionClass::BOUND_PARAMETER) return;
    ParameterUse& use = uses_[is_marked ? marked_ : ParametersIn(operand.ToString()).at(0)];
    if (!use.column) use = {ResultType(operand), other == nullptr ? std::nullopt : ColumnOf(*other), role};
  }

  static db::LogicalOperator* MakerOf(const db::ColumnBinding& binding, db::LogicalOperator& op) {
    const bool is_projection = op.type == db::LogicalOperatorType::LOGICAL_PROJECTION;
    if (is_projection && op.Cast<db::LogicalProjection>().table_index == binding.table_index) return &op;
    if (ScanAt(op) != nullptr && op.Cast<db::LogicalGet>().table_index == binding.table_index) return &op;
    for (auto& child : op.children) {
      if (db::LogicalOperator* maker = MakerOf(binding, *child)) return maker;
    }
    return nullptr;
  }

  // The column of a scan that the expression's first reference leads to, through views and subqueries.
  std::optional<SourceColumn> ReferenceIn(const Expression& expression) const {
    std::optional<SourceColumn> found;
    const auto reference = AsColumn(expression);
    if (!reference) {
      db::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
        if (!found) found = ReferenceIn(child);
      });
      return found;
    }
    db::LogicalOperator* maker = MakerOf(reference->binding, plan_);
    if (maker == nullptr) return std::nullopt;
    const ScanBind* scan = ScanAt(*maker);
    if (scan == nullptr) return ColumnOf(*maker->expressions[reference->binding.column_index]);
    const auto& ids = maker->Cast<db::LogicalGet>().GetColumnIds();
    const Field* field = scan->FieldAt(ids[reference->binding.column_index].GetPrimaryIndex());
    return field == nullptr ? std::nullopt : std::optional(SourceColumn{scan->snapshot, *field});
  }

  std::optional<SourceColumn> ColumnOf(const Expression& expression) const {
    if (const Expression* uncast = CastOperand(expression)) return ColumnOf(*uncast);
    const std::optional<SourceColumn> source = ReferenceIn(expression);
    if (!source) return std::nullopt;
    const TermReader terms(source->snapshot->schema(), [&](const ColumnReference&) { return source->field; });
    auto field = terms.Read(expression);
    return field ? std::optional(SourceColumn{source->snapshot, std::move(*field)}) : std::nullopt;
  }

  db::LogicalOperator& plan_;
  std::string marked_;
  ParameterUses& uses_;
};

// Returns whether the query binds, and adds the uses of the parameters that it still has.
bool FindUses(ClientContext& context, const std::string& sql, ParameterUses& uses, const std::string& marked = "") {
  db::Planner planner(context);
  try {
    planner.CreatePlan(std::move(ParseStatements(context, sql).at(0)));
  } catch (const db::Exception&) {
    if (IsInterrupted(context)) throw;
    return false;
  }
  if (planner.plan) UseFinder(*planner.plan, marked, uses).Visit(*planner.plan);
  return planner.plan != nullptr;
}

// For a parameter that no sample speaks for.
std::vector<std::string> StandIns(const LogicalType& type) {
  if (type.IsNumeric()) return {"10"};
  for (const char* text : {"1234567", "2020-01-01", "12:00:00", "true", "00000000-0000-0000-0000-000000000001"}) {
    const bool is_known = type.IsComplete() && !type.IsNested();
    if (const auto value = is_known ? TryCast(Value(text), type) : std::nullopt) return {TypedLiteral(*value)};
  }
  return {"1234567", "'1234567'", "INTERVAL 1 DAY", "[1234567]", "['1234567']"};
}

class Sampler {
 public:
  Sampler(ClientContext& context, const ParameterUses& uses)
      : engine_(context, DuckEngine::Task::kOperation), uses_(uses) {}

  // Empty if the table has none to give.
  std::string ValueFor(const ParameterUse& use) {
    constexpr size_t kValuesPerRange = 100;
    if (!use.column || !use.column->field.is_scalar()) return "";
    Values& known = ValuesOf(*use.column);
    const size_t count = known.sorted.size();
    if (count == 0) return "";
    const auto literal = [&](size_t place) { return TypedLiteral(ValueOf(known.sorted[place], use.column->field)); };
    const size_t middle = (count - 1) / 2;
    const size_t length = std::min(count - 1, std::max<size_t>(1, count / kValuesPerRange));
    if (use.role == Role::kLowBound) return literal(Has(use, Role::kHighBound) ? middle : count - 1 - length);
    if (use.role == Role::kHighBound) return literal(Has(use, Role::kLowBound) ? middle + length : length);
    // The items of a list lie apart.
    constexpr size_t kStride = 7919;
    const std::string value = literal((middle + (kStride * known.taken++)) % count);
    if (use.role == Role::kList) return Concat("[", value, "]");
    return use.role == Role::kPattern ? Concat("('%' || ", value, " || '%')") : value;
  }

 private:
  struct Values {
    std::vector<Scalar> sorted;
    size_t taken = 0;
  };

  Values& ValuesOf(const SourceColumn& column) {
    const auto [known, is_new] = values_.try_emplace(column.Key());
    if (!is_new) return known->second;
    const advisor::Sample sample(engine_.io(), *column.snapshot, {column.field});
    if (const auto* sampled = sample.Find(column.field.term())) known->second.sorted = sampled->values;
    std::erase(known->second.sorted, Scalar());
    return known->second;
  }

  bool Has(const ParameterUse& use, Role role) const {
    return std::ranges::any_of(uses_, [&](const auto& other) {
      return other.second.role == role && other.second.column && other.second.column->Key() == use.column.value().Key();
    });
  }

  DuckEngine engine_;
  const ParameterUses& uses_;
  std::map<std::string, Values> values_;
};

}  // namespace

Parameters TypicalValues(ClientContext& context, const std::string& sql) {
  PlanPrivately(context);
  const auto statement = StatementState::Of(context);
  const ScopedValue explaining(statement->explaining, true);
  const ScopedValue left_to_reader(statement->left_to_reader, {});
  const std::vector<std::string> names = ParametersIn(sql);
  Parameters values;
  for (const std::string& name : names) values[name] = "NULL";
  ParameterUses uses;
  // One parameter whose type is open keeps the whole query from being bound, and NULL fits nearly anywhere.
  if (!FindUses(context, sql, uses)) {
    for (const std::string& name : names) {
      Parameters others = values;
      others.erase(name);
      FindUses(context, WithValues(sql, others), uses);
    }
  }
  Sampler sampler(context, uses);
  for (const std::string& name : names) {
    ParameterUse& use = uses[name];
    values[name] = sampler.ValueFor(use);
    if (!values[name].empty()) continue;
    const std::vector<std::string> choices = StandIns(use.type);
    const auto fits = [&](const std::string& choice) {
      values[name] = choice;
      return FindUses(context, WithValues(sql, values), uses, name);
    };
    if (std::ranges::none_of(choices, fits)) values[name] = choices.front();
    const bool is_list = values[name].starts_with('[');
    const std::string sampled = is_list == (use.role == Role::kList) ? sampler.ValueFor(use) : "";
    if (const std::string stand_in = values[name]; !sampled.empty() && !fits(sampled)) values[name] = stand_in;
  }
  return values;
}

}  // namespace lakedex::duck
