#include "duckdb/functions/parameters.h"

#include <algorithm>

#include "common/error.h"

namespace lakedex::duck {
namespace {

bool IsOfWord(char letter) {
  const auto byte = static_cast<uint8_t>(letter);
  return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

// `replace` gets each parameter's name and its text.
std::string Rewritten(std::string_view sql,
                      const std::function<std::string(const std::string&, std::string_view)>& replace) {
  std::string out;
  for (size_t at = 0, end = 1; at < sql.size(); at = end++) {
    if (sql[at] == '\'' || sql[at] == '"') {
      end = std::min(sql.find(sql[at], end), sql.size() - 1) + 1;
    } else if (sql[at] == '$' || IsOfWord(sql[at])) {
      while (end < sql.size() && (IsOfWord(sql[end]) || sql[end] == '$')) ++end;
    }
    const std::string_view token = sql.substr(at, end - at);
    out += token.size() > 1 && token.front() == '$' ? replace(AsciiLower(token.substr(1)), token) : std::string(token);
  }
  return out;
}

}  // namespace

// A text, like a parameter's, takes the type of what it is compared with.
std::string TypedLiteral(const Value& value) {
  if (value.IsNull() || value.type() == LogicalType::VARCHAR) return value.ToSQLString();
  const bool is_row = value.type().InternalType() == db::PhysicalType::STRUCT;
  const std::string text = value.type().IsNested() ? value.ToSQLString() : SqlQuoted(value.ToString(), '\'');
  return is_row ? text : Concat("CAST(", text, " AS ", value.type().ToString(), ")");
}

Parameters ParametersOf(const Value* given) {
  Parameters parameters;
  if (given == nullptr) return parameters;
  const auto add = [&](const std::string& name, const Value& value) {
    const std::string key =
        name.empty() ? Concat(parameters.size() + 1) : AsciiLower(name.substr(name.starts_with('$') ? 1 : 0));
    if (!parameters.emplace(key, TypedLiteral(value)).second)
      Fail(ErrorKind::kUsage, "The parameter $", key, " has two values.");
  };
  const LogicalType& type = given->type();
  if (type.id() == LogicalTypeId::MAP) {
    for (const Value& entry : db::MapValue::GetChildren(*given))
      add(db::StructValue::GetChildren(entry)[0].ToString(), db::StructValue::GetChildren(entry)[1]);
  } else if (type.id() == LogicalTypeId::LIST) {
    for (const Value& value : db::ListValue::GetChildren(*given)) add("", value);
  } else if (type.InternalType() == db::PhysicalType::STRUCT) {
    const db::vector<Value>& values = db::StructValue::GetChildren(*given);
    for (idx_t i = 0; i < values.size(); ++i) add(TextOf(db::StructType::GetChildName(type, i)), values[i]);
  } else {
    add("", *given);
  }
  return parameters;
}

std::string ParametersLiteral(const Parameters& parameters) {
  std::vector<std::string> members;
  members.reserve(parameters.size());
  for (const auto& [name, value] : parameters) members.push_back(Concat(SqlQuoted(name, '\''), ": ", value));
  return members.empty() ? "NULL" : Concat("{", Join(members, ", "), "}");
}

std::vector<std::string> ParametersIn(std::string_view sql) {
  std::vector<std::string> names;
  Rewritten(sql, [&](const std::string& name, std::string_view /*text*/) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    return "";
  });
  return names;
}

std::string WithValues(std::string_view sql, const Parameters& values) {
  return Rewritten(sql, [&](const std::string& name, std::string_view text) {
    const auto value = values.find(name);
    return value == values.end() ? std::string(text) : value->second;
  });
}

}  // namespace lakedex::duck
