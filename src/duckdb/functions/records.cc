#include "duckdb/functions/records.h"

#include "duckdb/base/arguments.h"
#include "duckdb/files/text_reader.h"

namespace lakedex::duck {
namespace {

LogicalType LogicalTypeOf(DataType type) {
  switch (type) {
    case DataType::kFlag:
      return kFlag;
    case DataType::kInteger:
      return kInteger;
    case DataType::kReal:
      return kReal;
    case DataType::kText:
      return kText;
    case DataType::kTexts:
      return TextListType();
    default:
      return LogicalType::MAP(kText, kText);
  }
}

// From a struct or a map, whose values are texts or lists of them.
TextPairs TextsByColumn(const Value& given, const Attribute& option) {
  TextPairs pairs;
  const auto add = [&](const std::string& column, const Value& texts) {
    const bool is_list = texts.type().id() == LogicalTypeId::LIST && !texts.IsNull();
    const db::vector<Value> list = is_list ? db::ListValue::GetChildren(texts) : db::vector<Value>{texts};
    if (list.empty()) pairs.emplace_back(column, "");
    for (const Value& text : list) pairs.emplace_back(column, text.ToString());
  };
  if (given.type().id() == LogicalTypeId::MAP) {
    for (const Value& entry : db::MapValue::GetChildren(given)) {
      add(db::StructValue::GetChildren(entry)[0].ToString(), db::StructValue::GetChildren(entry)[1]);
    }
  } else if (given.type().id() == LogicalTypeId::STRUCT && !db::StructType::IsUnnamed(given.type())) {
    const db::vector<Value>& values = db::StructValue::GetChildren(given);
    for (idx_t i = 0; i < values.size(); ++i) add(TextOf(db::StructType::GetChildName(given.type(), i)), values[i]);
  } else {
    Fail(ErrorKind::kUsage, option.hint);
  }
  return pairs;
}

Datum DatumOf(const Arguments& arguments, const Value& given, const Attribute& option) {
  switch (option.type) {
    case DataType::kFlag:
      return given.GetValue<bool>();
    case DataType::kInteger:
      return given.GetValue<int64_t>();
    case DataType::kReal:
      return given.GetValue<double>();
    case DataType::kText:
      return given.GetValue<std::string>();
    case DataType::kTexts:
      return arguments.Texts(option.name);
    case DataType::kTextsByColumn:
      return TextsByColumn(given, option);
    case DataType::kReaderOptions:
      break;
  }
  const ReaderOptions options = ReaderOptionsOf(&given);
  return TextPairs(options.begin(), options.end());
}

Value ValueOfDatum(const Datum& datum) {
  if (const auto* flag = std::get_if<bool>(&datum)) return Value::BOOLEAN(*flag);
  if (const auto* integer = std::get_if<int64_t>(&datum)) return Value::BIGINT(*integer);
  if (const auto* real = std::get_if<double>(&datum)) return Value::DOUBLE(*real);
  if (const auto* text = std::get_if<std::string>(&datum)) return TextValue(*text);
  if (const auto* texts = std::get_if<Texts>(&datum)) return TextList(*texts);
  db::vector<Value> keys;
  db::vector<Value> values;
  for (const auto& [key, value] : std::get<TextPairs>(datum)) {
    keys.push_back(TextValue(key));
    values.push_back(TextValue(value));
  }
  return Value::MAP(kText, kText, std::move(keys), std::move(values));
}

std::string Literal(const std::string& text) {
  return SqlQuoted(text, '\'');
}

std::string ListLiteral(Texts texts) {
  std::ranges::transform(texts, texts.begin(), Literal);
  return Concat("[", Join(texts, ", "), "]");
}

std::string LiteralOf(const Datum& datum) {
  if (const auto* texts = std::get_if<Texts>(&datum)) return ListLiteral(*texts);
  const auto* pairs = std::get_if<TextPairs>(&datum);
  if (pairs == nullptr) return ValueOfDatum(datum).ToSQLString();
  Texts members;
  for (auto pair = pairs->begin(); pair != pairs->end();) {
    const std::string& column = pair->first;
    Texts texts;
    for (; pair != pairs->end() && pair->first == column; ++pair) texts.push_back(pair->second);
    members.push_back(Concat(Literal(column), ": ", ListLiteral(texts)));
  }
  return Concat("{", Join(members, ", "), "}");
}

}  // namespace

NamedParameters NamedParametersOf(const Attributes& options) {
  NamedParameters named;
  for (const Attribute& option : options) {
    // A list may also be one text, and pairs a struct or a map.
    named.emplace_back(option.name, option.type <= DataType::kText ? LogicalTypeOf(option.type) : LogicalType::ANY);
  }
  return named;
}

Columns ColumnsOf(const Attributes& columns) {
  Columns typed;
  for (const Attribute& column : columns) typed.emplace_back(column.name, LogicalTypeOf(column.type));
  return typed;
}

Record ArgumentsOf(const db::TableFunctionBindInput& input, const Attributes& parameters, const Attributes& options) {
  const Arguments arguments(input);
  Record record;
  for (size_t i = 0; i < parameters.size(); ++i) {
    record.Set(parameters[i].name, arguments.Text(static_cast<int>(i), parameters[i].hint));
  }
  for (const Attribute& option : options) {
    if (const Value* given = arguments.Find(option.name)) record.Set(option.name, DatumOf(arguments, *given, option));
  }
  return record;
}

Row RowOf(const Record& record, const Attributes& columns) {
  Row row;
  for (const Attribute& column : columns) {
    const Datum* datum = record.Find(column.name);
    row.push_back(datum == nullptr ? Value() : ValueOfDatum(*datum));
  }
  return row;
}

std::string OptionsLiteral(const ReaderOptions& options) {
  Texts members;
  for (const auto& [name, literal] : options) members.push_back(Concat(Literal(name), ": ", literal));
  return Concat("{", Join(members, ", "), "}");
}

std::string CreateStatement(const Definition& definition) {
  Texts arguments = {Literal(definition.name), Literal(definition.source)};
  Record options = definition.kind->Options(NamesOf(definition.keys, nullptr), NamesOf(definition.include, nullptr));
  options.Set("format", definition.format);
  for (const auto& [name, value] : options.values()) arguments.push_back(Concat(name, " := ", LiteralOf(value)));
  if (!definition.reader_options.empty())
    arguments.push_back("options := " + OptionsLiteral(definition.reader_options));
  return Concat("CALL lakedex_create_index(", Join(arguments, ", "), ")");
}

}  // namespace lakedex::duck
