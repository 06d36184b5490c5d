#include "duckdb/base/clues.h"

namespace lakedex::duck {
namespace {

using Form = Origin::Form;

bool IsText(const LogicalType& type) {
  return type.id() == LogicalTypeId::VARCHAR;
}

bool IsList(const LogicalType& type) {
  return type.id() == LogicalTypeId::LIST;
}

std::optional<Origin> Cast(Origin origin, const LogicalType& from, const LogicalType& to) {
  if (IsList(from) && IsList(to))
    return Cast(std::move(origin), db::ListType::GetChildType(from), db::ListType::GetChildType(to));
  if (from == to || (IsText(from) && IsText(to))) return origin;
  if (IsWidening(from, to)) {
    origin.is_widened = true;
    return origin;
  }
  const bool is_variant = from.id() == LogicalTypeId::VARIANT;
  if (!is_variant && (origin.form != Form::kJson || !IsText(from))) return std::nullopt;
  // The cast of a plain text to a list has a syntax of its own.
  const LogicalType& scalar = IsList(to) && (is_variant || from.IsJSONType()) ? db::ListType::GetChildType(to) : to;
  if (!IsText(scalar) && !scalar.IsIntegral() && scalar.id() != LogicalTypeId::DOUBLE) return std::nullopt;
  origin.form = IsText(scalar) ? Form::kJson : Form::kJsonNumber;
  return origin;
}

// Whether it leads to something within the outermost object or array. Only that has tokens.
bool LeadsInward(const Value& path) {
  if (path.IsNull()) return false;
  if (IsList(path.type())) return std::ranges::all_of(db::ListValue::GetChildren(path), LeadsInward);
  if (!IsText(path.type())) return path.type().IsIntegral();
  const std::string& text = db::StringValue::Get(path);
  return !text.empty() && text != "$" && text.find("**") == std::string::npos && text.find("..") == std::string::npos;
}

bool IsListFilter(const FunctionCall& call) {
  return IsOneOf(call.name, {"list_filter", "array_filter", "filter"});
}

// Whether the call's lambda gives that field of its only parameter.
bool TakesField(const FunctionCall& call, idx_t field) {
  const auto* lambda = call.data == nullptr ? nullptr : &call.data->Cast<db::ListLambdaBindData>();
  const auto body =
      lambda == nullptr || !lambda->lambda_expr || lambda->has_index ? std::nullopt : AsCall(*lambda->lambda_expr);
  return body && body->name == "struct_extract" && AsLambdaInput(*body->arguments.front()) == 0 &&
         body->data->Cast<db::StructExtractBindData>().index == field;
}

}  // namespace

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool IsEmptyList(const std::optional<Value>& value) {
  return value && !value->IsNull() && IsList(value->type()) && db::ListValue::GetChildren(*value).empty();
}

bool IsListSearch(const FunctionCall& call) {
  return IsOneOf(call.name, {"contains", "list_contains", "list_has", "array_contains", "array_has"}) &&
         call.arguments.size() == 2 && IsList(ResultType(*call.arguments[0]));
}

bool IsListTransform(const FunctionCall& call) {
  return IsOneOf(call.name, {"list_transform", "array_transform", "list_apply", "array_apply", "apply"});
}

std::optional<Origin> ClueReader::ElementOf(std::optional<Origin> list) {
  if (list) list->is_term = false;
  if (list) list->is_element = true;
  return list;
}

std::pair<ClueReader, const Expression*> ClueReader::Within(const FunctionCall& call,
                                                            std::optional<Origin> list) const {
  const auto* lambda = call.data == nullptr ? nullptr : &call.data->Cast<db::ListLambdaBindData>();
  ClueReader inner(context_, terms_);
  inner.element_ = ElementOf(std::move(list));
  inner.element_input_ = lambda != nullptr && lambda->has_index ? 1 : 0;
  return {std::move(inner), lambda == nullptr ? nullptr : lambda->lambda_expr.get()};
}

std::optional<Origin> ClueReader::OriginOf(const Expression& expression) const {
  if (const auto field = terms_.Read(expression)) return Origin{.term = field->term(), .is_term = true};
  if (const auto column = AsColumn(expression)) return resolve_ ? resolve_(*column) : std::nullopt;
  if (const auto input = AsLambdaInput(expression)) return *input == element_input_ ? element_ : std::nullopt;
  std::optional<Origin> origin;
  if (const Expression* operand = CastOperand(expression)) {
    origin = OriginOf(*operand);
    if (origin) origin = Cast(std::move(*origin), ResultType(*operand), ResultType(expression));
  } else if (const auto call = AsCall(expression); call && !call->arguments.empty()) {
    origin = OriginOfCall(*call);
  } else {
    origin = OriginOfBranches(BranchesOf(expression));
  }
  if (origin) origin->is_term = false;
  return origin;
}

// All but one must be NULL, an empty list or an empty string.
std::optional<Origin> ClueReader::OriginOfBranches(const std::vector<const Expression*>& branches) const {
  std::vector<const Expression*> others;
  bool may_be_empty = false;
  for (const Expression* branch : branches) {
    const std::optional<Value> value = ConstantOf(context_, *branch);
    if (value && value->IsNull()) continue;
    const bool is_empty =
        IsEmptyList(value) || (value && IsText(value->type()) && db::StringValue::Get(*value).empty());
    may_be_empty = may_be_empty || is_empty;
    if (!is_empty) others.push_back(branch);
  }
  std::optional<Origin> origin = others.size() == 1 ? OriginOf(*others.front()) : std::nullopt;
  if (!origin || !may_be_empty) return origin;
  origin->is_element = false;
  if (!IsText(ResultType(*others.front()))) return origin;
  // The empty string is a substring of any leaf, and tells nothing of the row.
  if (origin->form != Form::kLeaf && origin->form != Form::kSubstring) return std::nullopt;
  return Origin{origin->term, Form::kSubstring};
}

std::optional<Origin> ClueReader::OriginInJson(const FunctionCall& call, Origin json) const {
  const auto path = call.arguments.size() == 2 ? ConstantOf(context_, *call.arguments[1]) : std::nullopt;
  if (!path || !LeadsInward(*path) || (json.form != Form::kLeaf && json.form != Form::kJson)) return std::nullopt;
  json.form = Form::kJson;
  return json;
}

// DuckDB writes [result FOR x IN list IF test] as pairs of the test and the result, which it filters and unpacks.
std::optional<Origin> ClueReader::OriginOfComprehension(const FunctionCall& call) const {
  const auto filter = IsListTransform(call) && TakesField(call, 1) ? AsCall(*call.arguments.front()) : std::nullopt;
  const auto pairs =
      filter && IsListFilter(*filter) && TakesField(*filter, 0) ? AsCall(*filter->arguments.front()) : std::nullopt;
  if (!pairs || !IsListTransform(*pairs)) return std::nullopt;
  const auto [inner, body] = Within(*pairs, OriginOf(*pairs->arguments.front()));
  const auto pair = body == nullptr ? std::nullopt : AsCall(*body);
  if (!pair || pair->name != "struct_pack") return std::nullopt;
  std::optional<Origin> origin = inner.OriginOf(*pair->arguments[1]);
  if (origin) origin->known = inner.Read(*pair->arguments[0]);
  if (origin) origin->is_element = false;
  return origin;
}

std::optional<Origin> ClueReader::OriginOfCall(const FunctionCall& call) const {
  if (auto origin = OriginOfComprehension(call)) return origin;
  const std::string_view name = call.name;
  std::optional<Origin> origin = OriginOf(*call.arguments.front());
  if (!origin) return std::nullopt;
  const LogicalType& type = ResultType(*call.arguments.front());
  if (IsText(type)) {
    if (IsOneOf(name, {"->>", "json_extract_string", "json_extract_path_text", "json_extract", "json_extract_path",
                       "json_value"}))
      return OriginInJson(call, std::move(*origin));
    const bool cuts = IsOneOf(name, {"lower",
                                     "lcase",
                                     "upper",
                                     "ucase",
                                     "trim",
                                     "ltrim",
                                     "rtrim",
                                     "substring",
                                     "substr",
                                     "left",
                                     "right",
                                     "array_slice",
                                     "list_slice",
                                     "string_split",
                                     "str_split",
                                     "split",
                                     "string_to_array",
                                     "string_split_regex",
                                     "str_split_regex",
                                     "regexp_split_to_array",
                                     "regexp_extract",
                                     "regexp_extract_all"});
    if (!cuts || (origin->form != Form::kLeaf && origin->form != Form::kSubstring)) return std::nullopt;
    origin->form = Form::kSubstring;
    return origin;
  }
  if (IsOneOf(name, {"array_extract", "list_extract", "list_element", "map_extract_value"}))
    return ElementOf(std::move(origin));
  if (IsOneOf(name,
              {"struct_extract", "struct_extract_at", "variant_extract", "variant_normalize", "map_extract",
               "element_at", "map_values", "map_keys", "map_entries", "flatten", "list_distinct", "array_distinct",
               "list_sort", "array_sort", "list_reverse_sort", "array_reverse_sort", "list_slice", "array_slice"})) {
    return origin;
  }
  const bool filters = IsListFilter(call);
  if (!filters && !IsListTransform(call)) return std::nullopt;
  const auto [inner, body] = Within(call, origin);
  if (body == nullptr) return std::nullopt;
  if (filters) {
    origin->known.Restrict(inner.Read(*body));
  } else if (std::optional<Origin> mapped = inner.OriginOf(*body)) {
    // The result has an element even where the body gives NULL.
    mapped->known = std::move(origin->known);
    origin = std::move(mapped);
  } else {
    return std::nullopt;
  }
  origin->is_element = false;
  return origin;
}

}  // namespace lakedex::duck
