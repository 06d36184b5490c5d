#include "duckdb/catalog/catalog_tables.h"

#include "common/error.h"
#include "duckdb/base/settings.h"

namespace lakedex::duck {
namespace {

struct TableName {
  db::Catalog& catalog;
  Name schema;
  Name table;
};

std::optional<TableName> ParseName(ClientContext& context, const std::string& source) {
  const std::vector<std::string> parts = PartsOfName(source);
  if (parts.size() != 3) return std::nullopt;
  auto catalog = db::Catalog::GetCatalogEntry(context, Name(parts.front()));
  if (!catalog || catalog->GetCatalogType() != "iceberg") return std::nullopt;
  return TableName{*catalog, Name(parts[1]), Name(parts[2])};
}

template <typename Ask>
auto Asking(const std::string& name, const Ask& ask) -> decltype(ask()) {
  try {
    return ask();
  } catch (const std::exception& exception) {
    // The extension has its own copies of DuckDB's exception classes.
    const db::ErrorData error(exception);
    if (error.Type() == db::ExceptionType::INTERRUPT) Fail(ErrorKind::kInterrupted, "Interrupted.");
    const std::string& message = error.RawMessage();
    Fail(error.Type() == db::ExceptionType::CATALOG ? ErrorKind::kNotFound : ErrorKind::kStorage,
         "The catalog did not give ", Quote(name), ": ", message.substr(0, message.find('\n')));
  }
}

}  // namespace

std::vector<std::string> PartsOfName(const std::string& source) {
  if (source.find('.') == std::string::npos || source.starts_with('/')) return {};
  try {
    std::vector<std::string> parts = TextsOf(db::QualifiedName::ParseComponents(source));
    return parts.empty() || parts.front().empty() ? std::vector<std::string>() : parts;
  } catch (const db::ParserException&) {
    return {};
  }
}

bool IsInDuckLake(ClientContext& context, const std::string& source) {
  const std::vector<std::string> parts = PartsOfName(source);
  auto catalog = parts.empty() ? nullptr : db::Catalog::GetCatalogEntry(context, Name(parts.front()));
  return catalog && catalog->GetCatalogType() == "ducklake";
}

db::optional_ptr<db::TableCatalogEntry> FindCatalogTable(ClientContext& context, const std::string& source) {
  const auto name = ParseName(context, source);
  if (!name) return nullptr;
  const auto table = Asking(source, [&] {
    return name->catalog.GetEntry<db::TableCatalogEntry>(context, name->schema, name->table,
                                                         db::OnEntryNotFound::RETURN_NULL);
  });
  if (!table) Fail(ErrorKind::kNotFound, "The catalog has no table ", Quote(source), ".");
  return table;
}

std::string QualifiedNameOf(const db::TableCatalogEntry& table) {
  const auto part = [](const Name& name) { return db::KeywordHelper::WriteOptionallyQuoted(TextOf(name)); };
  return Concat(part(table.ParentCatalog().GetName()), ".", part(table.ParentSchema().name), ".", part(table.name));
}

// The connection is in the middle of a statement, so the function is called directly and not through SQL.
std::string MetadataLocationOf(ClientContext& context, const db::TableCatalogEntry& table) {
  const std::string name = QualifiedNameOf(table);
  const Value location = Asking(name, [&] {
    BoundFunction function = FindTableFunction(*context.db, "iceberg_load_table_response");
    db::vector<Value> inputs = {Value(name)};
    NamedArguments options;
    db::vector<LogicalType> types;
    Names names;
    const db::TableFunctionRef reference;
    db::TableFunctionBindInput bind_input(inputs, options, types, names, nullptr, nullptr, function, reference);
    const auto bind = function.bind(context, bind_input, types, names);
    db::TableFunctionInitInput init_input(bind.get(), db::vector<db::column_t>(), {}, nullptr);
    const auto state = function.init_global(context, init_input);
    db::TableFunctionInput input(bind.get(), nullptr, state.get());
    DataChunk row;
    row.Initialize(context, types);
    function.function(context, input, row);
    return row.GetValue(std::ranges::find(names, Name("metadata_location")) - names.begin(), 0);
  });
  if (location.IsNull() || location.ToString().empty()) {
    Fail(ErrorKind::kUnsupported, "The catalog names no metadata file for ", Quote(name), ", which is not supported.");
  }
  return location.ToString();
}

// The official extension makes secrets of them whenever it prepares a scan.
void AcceptVendedCredentials(ClientContext& context, db::TableCatalogEntry& table) {
  const auto statement = StatementState::Of(context);
  const ScopedValue defers(statement->defers_catalog_scans, true);
  Asking(QualifiedNameOf(table), [&] {
    db::unique_ptr<db::FunctionData> unused;
    table.GetScanFunction(context, unused, db::EntryLookupInfo(db::CatalogType::TABLE_ENTRY, table.name));
  });
}

std::vector<std::string> TablesBeside(ClientContext& context, const std::string& source) {
  std::vector<std::string> names;
  const auto name = ParseName(context, source);
  if (!name) return names;
  Asking(source, [&] {
    auto schemas = name->catalog.GetSchemas(context);
    std::ranges::stable_partition(schemas, [&](const auto& schema) { return schema.get().name == name->schema; });
    for (db::SchemaCatalogEntry& schema : schemas) {
      schema.Scan(context, db::CatalogType::TABLE_ENTRY, [&](db::CatalogEntry& entry) {
        if (entry.type == db::CatalogType::TABLE_ENTRY) {
          names.push_back(QualifiedNameOf(entry.Cast<db::TableCatalogEntry>()));
        }
      });
    }
  });
  return names;
}

}  // namespace lakedex::duck
