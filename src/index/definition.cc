#include "index/definition.h"

#include <algorithm>

namespace lakedex {
namespace {

JsonObject ColumnToJson(const ColumnRef& column) {
  const Term& term = column.term;
  JsonObject json;
  json.Add("id", term.id).Add("name", column.name);
  std::vector<JsonObject> path;
  path.reserve(term.path.size());
  for (const int id : term.path) path.push_back(JsonObject().Add("id", id));
  if (!path.empty()) json.Add("path", path);
  if (term.entry.is_bytes()) json.Add("entry", term.entry.bytes());
  if (term.entry.is_integer()) json.Add("entry", static_cast<int64_t>(term.entry.integer()));
  if (term.lower) json.Add("function", "lower");
  return json;
}

std::vector<JsonObject> ColumnsToJson(const std::vector<ColumnRef>& columns) {
  std::vector<JsonObject> items;
  std::ranges::transform(columns, std::back_inserter(items), ColumnToJson);
  return items;
}

[[noreturn]] void FailUnknown(std::string_view what) {
  Fail(ErrorKind::kUnsupported, "The index uses ", Quote(what), ", which this lakedex does not know. Upgrade lakedex.");
}

std::vector<ColumnRef> ColumnsFromJson(const Json& json) {
  std::vector<ColumnRef> columns;
  for (const Json& item : json.Items()) {
    Term term(item["id"].Int());
    for (const Json& step : item["path"].Items()) term.path.push_back(step["id"].Int());
    if (const Json entry = item["entry"]; !entry.is_null()) {
      term.entry = entry.is_text() ? Scalar::Bytes(entry.Text()) : Scalar::Integer(entry.Integer());
    }
    term.lower = !item["function"].is_null();
    if (term.lower && item["function"].Text() != "lower") FailUnknown(item["function"].Text());
    columns.push_back({std::move(term), item["name"].String()});
  }
  return columns;
}

size_t PlaceOf(std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) FailUnknown(name);
  return found - names.begin();
}

Arrangement ArrangementFromJson(const Json& json) {
  Arrangement arrangement;
  if (json["kind"].Text() == arrangement.kind()) {
    arrangement.order = static_cast<Order>(PlaceOf(json["layout"].Text(), kLayoutNames));
    if (arrangement.order == Order::kHash) arrangement.buckets = json["buckets"].Int();
    return arrangement;
  }
  arrangement.order = Order::kSketches;
  if (json["kind"].Text() != arrangement.kind()) FailUnknown(json["kind"].Text());
  arrangement.false_positive_rate = json["false_positive_rate"].Real();
  for (const Json& key : json["keys"].Items()) {
    uint8_t& set = arrangement.sketches.emplace_back();
    for (const Json& name : key["sketches"].Items()) set |= 1U << PlaceOf(name.Text(), kSketchNames);
  }
  return arrangement;
}

}  // namespace

bool Definition::HasKeysIn(const Schema& schema) const {
  return std::ranges::all_of(keys, [&](const ColumnRef& key) {
    const auto column = schema.Resolve(key.term);
    return column && column->is_scalar() && IsStorable(*column);
  });
}

std::vector<Field> Definition::ColumnsIn(const Schema& schema) const {
  std::vector<Field> columns;
  for (const ColumnRef& key : keys) {
    auto column = schema.Resolve(key.term);
    if (!column || !column->is_scalar() || !IsStorable(*column)) {
      const Field* whole = schema.Find(key.term.id);
      const std::string change = column ? Concat("now has the type ", column->TypeName(),
                                                 ", which a key cannot have. Give the files one type for it")
                                 : whole != nullptr ? Concat("was dropped from the table, whose column ",
                                                             Quote(whole->name), " is now a ", whole->TypeName())
                                                    : "was dropped from the table";
      Fail(ErrorKind::kUsage, "The key ", Quote(key.name), " of index ", Quote(name), " ", change,
           column ? ", or delete the index." : ". Delete the index, or replace it with one on other keys.");
    }
    columns.push_back(std::move(*column));
  }
  for (const ColumnRef& included : include) {
    auto column = schema.Resolve(included.term);
    if (column && IsStorable(*column)) columns.push_back(std::move(*column));
  }
  return columns;
}

JsonObject Definition::ToJson() const {
  JsonObject options;
  for (const auto& [option, value] : reader_options) options.Add(option, value);
  std::vector<JsonObject> key_items = ColumnsToJson(keys);
  for (size_t key = 0; key < arrangement.sketches.size(); ++key) {
    key_items[key].Add("sketches", SketchNames(arrangement.sketches[key]));
  }
  JsonObject json;
  json.Add("name", name)
      .Add("table", table_id)
      .Add("source", source)
      .Add("source_format", format)
      .Add("reader_options", options)
      .Add("kind", arrangement.kind())
      .Add("layout", arrangement.layout())
      .Add("keys", key_items)
      .Add("include", ColumnsToJson(include))
      .Add("partitions", partitions)
      .Add("partition_columns", ColumnsToJson(partition_columns));
  if (arrangement.order == Order::kHash) json.Add("buckets", arrangement.buckets);
  if (arrangement.is_skipping()) json.AddReal("false_positive_rate", arrangement.false_positive_rate);
  return json;
}

Definition Definition::FromJson(const Json& json) {
  Definition definition{json["name"].String(),         json["table"].String(),
                        json["source"].String(),       json["source_format"].String(),
                        ColumnsFromJson(json["keys"]), ColumnsFromJson(json["include"]),
                        json["partitions"].String(),   ColumnsFromJson(json["partition_columns"])};
  for (const auto& [option, value] : json["reader_options"].Members()) {
    definition.reader_options.emplace(option, value.Text());
  }
  definition.arrangement = ArrangementFromJson(json);
  if (definition.keys.empty()) Fail(ErrorKind::kCorrupt, "the index has no key");
  definition.arrangement.RequireValid(definition.keys.size());
  return definition;
}

std::vector<std::string> SketchNames(uint8_t sketches) {
  std::vector<std::string> names;
  for (size_t bit = 0; bit < kSketchNames.size(); ++bit) {
    if ((sketches >> bit) % 2 != 0) names.emplace_back(kSketchNames.at(bit));
  }
  return names;
}

std::vector<std::string> NamesOf(const std::vector<ColumnRef>& columns, const Schema* schema) {
  std::vector<std::string> names;
  for (const ColumnRef& column : columns) {
    const auto current = schema == nullptr ? std::nullopt : schema->Resolve(column.term);
    names.push_back(current ? current->name : column.name);
  }
  return names;
}

}  // namespace lakedex
