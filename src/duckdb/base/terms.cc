#include "duckdb/base/terms.h"

#include "duckdb/base/values.h"
#include "table/parse_term.h"

namespace lakedex::duck {

bool IsWidening(const LogicalType& from, const LogicalType& to) {
  if (from == to) return true;
  if (from.id() == LogicalTypeId::FLOAT) return to.id() == LogicalTypeId::DOUBLE;
  if (from.id() == LogicalTypeId::DECIMAL) {
    return to.id() == LogicalTypeId::DECIMAL && db::DecimalType::GetScale(from) == db::DecimalType::GetScale(to) &&
           db::DecimalType::GetWidth(from) <= db::DecimalType::GetWidth(to);
  }
  return from.IsIntegral() && to.IsIntegral() && !to.IsUnsigned() &&
         db::GetTypeIdSize(from.InternalType()) < db::GetTypeIdSize(to.InternalType());
}

namespace {

// The cast of a nested value is none of these.
const Expression* WithoutWidening(const Expression* expression) {
  const Expression* inner = CastOperand(*expression);
  return inner != nullptr && IsWidening(ResultType(*inner), ResultType(*expression)) ? WithoutWidening(inner)
                                                                                     : expression;
}

}  // namespace

std::optional<Value> ConstantOf(ClientContext& context, const Expression& expression) {
  if (const Value* constant = AsConstant(expression)) return *constant;
  Value value;
  if (!expression.IsFoldable() || !db::ExpressionExecutor::TryEvaluateScalar(context, expression, value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<Field> TermReader::Read(const Expression& expression) const {
  if (const auto column = AsColumn(expression)) return resolve_(*column);
  const auto call = AsCall(expression);
  return call ? ReadCall(*call) : std::nullopt;
}

std::optional<Field> TermReader::ReadScalar(const Expression& expression) const {
  auto field = Read(*WithoutWidening(&expression));
  return field && field->is_scalar() ? std::move(field) : std::nullopt;
}

std::optional<Field> TermReader::ReadCall(const FunctionCall& call) const {
  const std::string_view name = call.name;
  const Extractor* extractor = FindExtractor(name == "lcase" ? "lower" : name);
  const bool is_field = name == "struct_extract" || name == "struct_extract_at";
  if (extractor == nullptr && !is_field && name != "map_extract_value") return std::nullopt;
  const std::optional<Field> outer = Read(*call.arguments.front());
  if (!outer) return std::nullopt;
  Term term = outer->term();
  if (term.extractor != nullptr || (extractor == nullptr && !term.is_field())) return std::nullopt;
  if (extractor != nullptr) {
    term.extractor = extractor;
  } else if (is_field) {
    if (outer->kind != TypeKind::kStruct) return std::nullopt;
    term.path.push_back(outer->children.at(call.data->Cast<db::StructExtractBindData>().index).id);
  } else {
    const Value* key = AsConstant(*call.arguments.back());
    if (!HasEntries(*outer) || key == nullptr || key->type() != TypeOf(outer->children.front())) return std::nullopt;
    term.entry = ScalarOf(*key);
    if (term.entry.is_null()) return std::nullopt;
  }
  return schema_.Resolve(term);
}

}  // namespace lakedex::duck
