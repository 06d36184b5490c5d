#include "index/definition.h"

#include <algorithm>

#include "index/features.h"
#include "storage/path.h"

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
  if (term.extractor != nullptr) json.Add("function", term.extractor->StoredName());
  return json;
}

std::vector<JsonObject> ColumnsToJson(const std::vector<ColumnRef>& columns) {
  std::vector<JsonObject> items;
  std::ranges::transform(columns, std::back_inserter(items), ColumnToJson);
  return items;
}

std::vector<ColumnRef> ColumnsFromJson(const Json& json) {
  std::vector<ColumnRef> columns;
  for (const Json& item : json.Items()) {
    Term term(item["id"].Int());
    for (const Json& step : item["path"].Items()) term.path.push_back(step["id"].Int());
    if (const Json entry = item["entry"]; !entry.is_null()) {
      term.entry = entry.is_text() ? Scalar::Bytes(entry.Text()) : Scalar::Integer(entry.Integer());
    }
    if (const Json function = item["function"]; !function.is_null()) {
      const auto found = std::ranges::find(Extractors(), function.Text(), &Extractor::StoredName);
      if (found == Extractors().end()) FailUnknownToRelease(function.Text());
      term.extractor = &*found;
    }
    columns.push_back({std::move(term), item["name"].String()});
  }
  return columns;
}

}  // namespace

void Definition::NoteFolderOf(const Snapshot& snapshot) {
  const bool is_in_catalog = format == "iceberg" && MayNameCatalogTable(source);
  metadata_folder = is_in_catalog ? ParentOf(snapshot.info().metadata_path) : "";
}

bool Definition::HasKeysIn(const Schema& schema) const {
  for (size_t key = 0; key < keys.size(); ++key) {
    const auto column = schema.Resolve(keys[key].term);
    if (!column || kind->Refusal(key, *column) != nullptr) return false;
  }
  return true;
}

std::vector<Field> Definition::ColumnsIn(const Schema& schema) const {
  std::vector<Field> columns;
  for (const ColumnRef& key : keys) {
    auto column = schema.Resolve(key.term);
    if (!column || kind->Refusal(columns.size(), *column) != nullptr) {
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
  JsonObject json;
  json.Add("name", name)
      .Add("table", table_id)
      .Add("source", source)
      .Add("source_format", format)
      .Add("reader_options", options)
      .Add("kind", kind->type().name());
  kind->AddToJson(json, key_items);
  json.Add("keys", key_items)
      .Add("include", ColumnsToJson(include))
      .Add("partitions", partitions)
      .Add("partition_columns", ColumnsToJson(partition_columns));
  if (!metadata_folder.empty()) json.Add("metadata_folder", metadata_folder);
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
  if (definition.keys.empty()) Fail(ErrorKind::kCorrupt, "the index has no key");
  definition.kind = KindFromJson(json);
  definition.metadata_folder = json["metadata_folder"].StringOr("");
  return definition;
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
