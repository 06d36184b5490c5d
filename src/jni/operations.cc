#include <array>

#include "jni/commands.h"
#include "maintenance/lookup.h"
#include "operations/registry.h"

namespace lakedex::jni {
namespace {

Datum DatumOf(const Json& given, DataType type) {
  switch (type) {
    case DataType::kFlag:
      return given.Boolean();
    case DataType::kInteger:
      return given.Integer();
    case DataType::kReal:
      return given.Real();
    case DataType::kText:
      return given.String();
    case DataType::kTexts:
      return given.Strings();
    case DataType::kReaderOptions:
      return TextPairs{{JvmEngine::kSparkOption, given.String()}};
    case DataType::kTextsByColumn:
      break;
  }
  TextPairs pairs;
  for (const Json& item : given.Items()) {
    const Texts texts = item["texts"].Strings();
    if (texts.empty()) pairs.emplace_back(item["column"].String(), "");
    for (const std::string& text : texts) pairs.emplace_back(item["column"].String(), text);
  }
  return pairs;
}

Attributes AllArgumentsOf(const Operation& operation) {
  Attributes attributes = operation.parameters;
  attributes.insert(attributes.end(), operation.options.begin(), operation.options.end());
  return attributes;
}

std::vector<JsonObject> SlotsOf(const Attributes& attributes) {
  // By DataType.
  constexpr std::array kKinds = {"flag", "integer", "real", "text", "texts", "pairs", "options"};
  std::vector<JsonObject> slots;
  for (const Attribute& attribute : attributes) {
    const std::string kind = kKinds.at(static_cast<size_t>(attribute.type));
    slots.emplace_back().Add("name", attribute.name).Add("kind", kind);
  }
  return slots;
}

}  // namespace

Record ArgumentsOf(const Json& given, const Attributes& attributes) {
  Record record;
  try {
    for (const Attribute& attribute : attributes) {
      // Spark has turned the reader's options into a schema and a way to read.
      const Json value = given[attribute.type == DataType::kReaderOptions ? "reading" : attribute.name];
      if (!value.is_null()) record.Set(attribute.name, DatumOf(value, attribute.type));
    }
  } catch (const Error& error) {
    Fail(ErrorKind::kUsage, "The argument ", error.what(), ".");
  }
  return record;
}

JsonObject JsonOf(const Record& record) {
  JsonObject json;
  for (const auto& [name, datum] : record.values()) {
    if (const auto* flag = std::get_if<bool>(&datum)) json.AddFlag(name, *flag);
    if (const auto* integer = std::get_if<int64_t>(&datum)) json.Add(name, *integer);
    if (const auto* real = std::get_if<double>(&datum)) json.AddReal(name, *real);
    if (const auto* text = std::get_if<std::string>(&datum)) json.Add(name, *text);
    if (const auto* texts = std::get_if<Texts>(&datum)) json.Add(name, *texts);
    if (const auto* pairs = std::get_if<TextPairs>(&datum)) {
      JsonObject members;
      for (const auto& [key, value] : *pairs) members.Add(key, value);
      json.Add(name, members);
    }
  }
  return json;
}

std::string ParametersOf(std::string_view operation) {
  const Operation& found = FindOperation(operation);
  Texts names;
  for (const Attribute& parameter : found.parameters) names.emplace_back(parameter.name);
  return JsonObject()
      .Add("parameters", names)
      .Add("arguments", SlotsOf(AllArgumentsOf(found)))
      .Add("columns", SlotsOf(found.columns))
      .Text();
}

std::string RunOperation(const Workspace& work, JvmEngine& engine, std::string_view name, const Json& given) {
  const Operation& operation = FindOperation(name);
  const Record arguments = ArgumentsOf(given, AllArgumentsOf(operation));
  const bool is_on_table =
      std::ranges::count(operation.parameters, std::string_view(kSource.name), &Attribute::name) > 0;
  engine.ReadTablesAs([&](const DataFile& /*file*/) {
    if (!is_on_table) return Salvage(work.io, FindIndex(work, arguments.Text("name"))).definition.format;
    const std::string format = AsciiLower(given["format"].StringOr(""));
    return format.empty() ? OpenTable(work.io, {arguments.Text("source")})->info().format : format;
  });
  std::vector<JsonObject> rows;
  for (const Record& record : operation.Run(work, arguments)) rows.push_back(JsonOf(record));
  return JsonObject().Add("records", rows).Text();
}

}  // namespace lakedex::jni
