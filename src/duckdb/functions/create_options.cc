#include "duckdb/functions/create_options.h"

#include "duckdb/files/text_reader.h"
#include "duckdb/rows.h"

namespace lakedex::duck {
namespace {

// A struct or a map, from a column to a sketch or a list of them.
std::vector<std::pair<std::string, std::string>> SketchesOf(const Value* given) {
  std::vector<std::pair<std::string, std::string>> sketches;
  const auto add = [&](const std::string& column, const Value& names) {
    const bool is_list = names.type().id() == LogicalTypeId::LIST && !names.IsNull();
    const db::vector<Value> list = is_list ? db::ListValue::GetChildren(names) : db::vector<Value>{names};
    if (list.empty())
      Fail(ErrorKind::kUsage, "The column ", Quote(column), " has no sketch. Name one, or leave it out.");
    for (const Value& name : list) sketches.emplace_back(column, name.ToString());
  };
  if (given == nullptr) return sketches;
  if (given->type().id() == LogicalTypeId::MAP) {
    for (const Value& entry : db::MapValue::GetChildren(*given)) {
      add(db::StructValue::GetChildren(entry)[0].ToString(), db::StructValue::GetChildren(entry)[1]);
    }
  } else if (given->type().id() == LogicalTypeId::STRUCT && !db::StructType::IsUnnamed(given->type())) {
    const db::vector<Value>& values = db::StructValue::GetChildren(*given);
    for (idx_t i = 0; i < values.size(); ++i) add(TextOf(db::StructType::GetChildName(given->type(), i)), values[i]);
  } else {
    Fail(ErrorKind::kUsage, "Give each column its sketch, as in sketches := {'email': 'bloom'}.");
  }
  return sketches;
}

std::string Literal(const std::string& text) {
  return db::KeywordHelper::WriteQuoted(text, '\'');
}

std::string ListLiteral(std::vector<std::string> texts) {
  std::ranges::transform(texts, texts.begin(), Literal);
  return Concat("[", Join(texts, ", "), "]");
}

}  // namespace

NamedParameters CreateParameters() {
  return {{"keys", LogicalType::ANY},
          {"include", LogicalType::ANY},
          {"kind", kText},
          {"layout", kText},
          {"buckets", kInteger},
          {"sketches", LogicalType::ANY},
          {"false_positive_rate", kReal},
          {"format", kText},
          {"options", LogicalType::ANY},
          {"partitions", kText}};
}

CreateOptions CreateOptionsOf(std::string name, const Arguments& arguments) {
  return {.name = std::move(name),
          .source = arguments.Text(1, "source"),
          .keys = arguments.Texts("keys"),
          .include = arguments.Texts("include"),
          .kind = arguments.Text("kind"),
          .layout = arguments.Text("layout"),
          .buckets = arguments.Integer("buckets"),
          .format = arguments.Text("format"),
          .partitions = arguments.Text("partitions"),
          .reader_options = ReaderOptionsOf(arguments.Find("options")),
          .sketches = SketchesOf(arguments.Find("sketches")),
          .false_positive_rate = arguments.Real("false_positive_rate")};
}

std::string OptionsLiteral(const ReaderOptions& options) {
  std::vector<std::string> members;
  for (const auto& [name, literal] : options) members.push_back(Concat(Literal(name), ": ", literal));
  return Concat("{", Join(members, ", "), "}");
}

std::string CreateStatement(const Definition& definition) {
  const Arrangement& arrangement = definition.arrangement;
  std::vector<std::string> arguments = {Literal(definition.name), Literal(definition.source)};
  std::vector<std::string> sketches;
  sketches.reserve(arrangement.sketches.size());
  for (size_t key = 0; key < arrangement.sketches.size(); ++key) {
    sketches.push_back(
        Concat(Literal(definition.keys[key].name), ": ", ListLiteral(SketchNames(arrangement.sketches[key]))));
  }
  arguments.push_back(arrangement.is_skipping() ? Concat("sketches := {", Join(sketches, ", "), "}")
                                                : "keys := " + ListLiteral(NamesOf(definition.keys, nullptr)));
  if (!definition.include.empty())
    arguments.push_back("include := " + ListLiteral(NamesOf(definition.include, nullptr)));
  if (arrangement.order == Order::kHash || arrangement.order == Order::kCurve) {
    arguments.push_back(Concat("layout := '", arrangement.layout(), "'"));
  }
  arguments.push_back("format := " + Literal(definition.format));
  if (!definition.reader_options.empty())
    arguments.push_back("options := " + OptionsLiteral(definition.reader_options));
  return Concat("CALL lakedex_create_index(", Join(arguments, ", "), ")");
}

}  // namespace lakedex::duck
