#include "duckdb/takeover/bound_files.h"

#include <algorithm>

#include "duckdb/base/values.h"
#include "duckdb/scan/scan_bind.h"
#include "storage/path.h"
#include "table/files/file_set.h"
#include "table/files/open_files.h"

namespace lakedex::duck {
namespace {

// With the versions that their identities hold. Empty if one of them is no file any more.
std::vector<StoredFile> StoredFilesOf(Store& store, const ListedFiles& listed) {
  const std::string& base = listed.own.base();
  std::vector<StoredFile> files;
  std::map<std::string, std::optional<FileInfo>, std::less<>> infos;
  size_t depth = 0;
  for (const db::OpenFileInfo& file : listed.paths) {
    files.push_back({file.path.substr(listed.prefix.size()), AbsolutePath(file.path)});
    const std::string& path = infos.try_emplace(files.back().path).first->first;
    if (path.starts_with(base)) depth = std::max<size_t>(depth, std::ranges::count(path.substr(base.size()), '/'));
  }
  if (IsRemote(base) && depth > 0) {
    const auto is_listed = [&](std::string_view name) { return infos.contains(Concat(base, "/", name)); };
    for (StoredFile& file : store.ListTree(base, depth, is_listed))
      infos[Concat(base, "/", file.name)] = std::move(file.info);
  }
  for (StoredFile& file : files) {
    const std::optional<FileInfo> info = infos[file.path] ? infos[file.path] : store.Stat(file.path);
    if (!info || info->is_folder) return {};
    file.info = *info;
    file.info.version = info->LastingVersion();
  }
  // DuckDB takes the dialect from the first file, even if that is empty.
  if (files.front().info.size == 0) return {};
  if (IsText(listed.format)) std::erase_if(files, [](const StoredFile& file) { return file.info.size == 0; });
  return files;
}

std::vector<files::Partition> PartitionsOf(ClientContext& context, const db::MultiFileBindData& bind,
                                           const std::vector<Field>& columns, const ListedFiles& listed,
                                           const std::vector<DataFile>& files) {
  std::vector<files::Partition> partitions;
  for (const db::HivePartitioningIndex& key : bind.reader_bind.hive_partitioning_indexes) {
    files::Partition& partition = partitions.emplace_back(files::Partition{columns[key.index]});
    if (!partition.column.is_scalar())
      Fail(ErrorKind::kUnsupported, "A partition has the type ", partition.column.TypeName(), ".");
    for (const DataFile& file : files) {
      const std::string text = db::HivePartitioning::Parse(listed.prefix + file.name.substr(2))[key.value];
      partition.values.push_back(ScalarOf(bind.file_options.GetHivePartitionValue(text, key.value, context)));
    }
  }
  return partitions;
}

// The places of those that the options filename and file_row_number add, each with the virtual column that is the same.
std::map<idx_t, db::column_t> AddedColumns(const OfficialScan& call, const db::MultiFileBindData& bind,
                                           const Names& names) {
  using Reader = db::MultiFileReader;
  const bool has_numbers = std::ranges::any_of(call.options, [](const auto& option) {
    return AsciiLower(TextOf(option.first)) == "file_row_number" && option.second.ToString() == "true";
  });
  std::map<idx_t, db::column_t> added;
  for (idx_t i = 0; i < names.size(); ++i) {
    if (bind.reader_bind.filename_idx == i) {
      added.emplace(i, Reader::COLUMN_IDENTIFIER_FILENAME);
    } else if (has_numbers && TextOf(names[i]) == "file_row_number") {
      added.emplace(i, Reader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    }
  }
  return added;
}

// Whether a file's values go into the column as they go into an index, whose type holds those of all files.
bool KeepsValues(const TypeChange& change, const Field& column, FileFormat format) {
  const bool widens = WiderType(change.to, change.from) == change.to;
  if (format == FileFormat::kParquet) return widens && !(change.from.IsNested() && change.to.IsNested());
  if (change.is_numeric()) return widens;
  if (format == FileFormat::kCsv) return column.kind == TypeKind::kString;
  // Such a column is cast, and not parsed anew.
  return !HasKind(column, {TypeKind::kDate, TypeKind::kTimestamp});
}

// Notes in `official` what follows for the column at `place` from the types that the files give it.
void JudgeColumn(const files::FileSet& files, FileFormat format, bool is_union, const Field& column, idx_t place,
                 OfficialColumns& official) {
  const auto exclude = [&](const std::string& fault) {
    official.exclusive[place] =
        Concat("Some files ", fault, ". Give the reader union_by_name := true, or query lakedex_scan.");
  };
  const Field* united = FindField(files.columns(), column.id);
  if (format == FileFormat::kJson && (united == nullptr || united->TypeName() != column.TypeName())) {
    return exclude(Concat("that DuckDB did not sample have ", Quote(column.name), " in another type"));
  }
  for (const auto& schema : files.schemas()) {
    const Field* stored = FindField(schema->columns, column.id);
    if (stored == nullptr && !is_union && format != FileFormat::kJson)
      return exclude("lack the column " + Quote(column.name));
    if (stored == nullptr || schema->valueless.contains(column.id)) continue;
    for (TypeChange& change : TypeChanges(*stored, column)) {
      if (!KeepsValues(change, column, format)) {
        return exclude(Concat("have ", Quote(column.name), " as ", TypeOf(*stored).ToString(),
                              ", and the query reads it as ", TypeOf(column).ToString()));
      }
      if (format == FileFormat::kParquet) official.changes[place].push_back(std::move(change));
    }
  }
}

}  // namespace

BoundFiles BindFiles(ClientContext& context, const Io& io, const OfficialScan& call, const ListedFiles& listed,
                     const ReaderOptions& options, const std::string& reading) {
  const std::vector<StoredFile> stored = StoredFilesOf(io.store, listed);
  if (stored.empty())
    return {.obstacle = "The first file is empty, or one of them is no file. Remove it, or query lakedex_scan."};
  // This comes first, since it clears what DuckDB has cached of a file that was rewritten.
  files::FileSet files(io, stored, listed.format, options);

  BoundFunction function = call.function;
  db::vector<LogicalType> types;
  Names names;
  const auto bound = call.Bind(context, function, types, names);
  const auto& bind = bound->Cast<db::MultiFileBindData>();
  if (!std::ranges::equal(bind.file_list->GetAllFiles(), listed.paths, {}, &db::OpenFileInfo::path,
                          &db::OpenFileInfo::path))
    return {};

  std::vector<Field> columns;
  for (idx_t i = 0; i < types.size(); ++i) {
    columns.push_back(FieldOf(TextOf(names[i]), types[i]));
    if (TypeOf(columns.back()) != types[i]) {
      return {.obstacle =
                  Concat("lakedex cannot give ", Quote(TextOf(names[i])), " the type ", types[i].ToString(), ".")};
    }
  }
  const bool is_union = bind.file_options.union_by_name;
  const auto is_bound = [&](const Field& column) { return FindField(columns, column.id) != nullptr; };
  const bool reads_alike = files.has_one_dialect() && (kDetectsQuotingPerFile || files.has_one_quoting());
  if (IsText(listed.format) && !is_union && (!reads_alike || !std::ranges::all_of(files.columns(), is_bound))) {
    return {.obstacle =
                "The files differ in their columns or their dialect. Give the reader union_by_name := true, or query "
                "lakedex_scan."};
  }

  std::vector<files::Partition> partitions = PartitionsOf(context, bind, columns, listed, files.files());
  OfficialColumns official = WithVirtuals(function.get_virtual_columns(context, bound.get()));
  const std::map<idx_t, db::column_t> added = AddedColumns(call, bind, names);
  std::vector<Field> stored_columns;
  for (idx_t i = 0; i < columns.size(); ++i) {
    if (!added.empty()) official.places.push_back(added.contains(i) ? added.at(i) : stored_columns.size());
    if (added.contains(i)) {
      official.added.emplace(i, db::TableColumn(names[i], types[i]));
      continue;
    }
    stored_columns.push_back(columns[i]);
    if (std::ranges::count(bind.reader_bind.hive_partitioning_indexes, i, &db::HivePartitioningIndex::index) == 0) {
      JudgeColumn(files, listed.format, is_union, columns[i], i, official);
    }
  }
  const auto guess = function.cardinality == nullptr ? nullptr : function.cardinality(context, bound.get());
  const bool has_guess = guess && guess->has_estimated_cardinality && listed.format == FileFormat::kParquet;
  SnapshotInfo info = files::InfoOf(listed.own, listed.format, stored, reading);
  info.table_id = listed.pattern.TableId(listed.format);
  return {
      {std::move(files).AsTable(io.host, std::move(info), std::move(stored_columns), std::move(partitions), "duckdb"),
       listed.prefix, options, has_guess ? std::optional(guess->estimated_cardinality) : std::nullopt,
       std::make_shared<OfficialColumns>(std::move(official))}};
}

}  // namespace lakedex::duck
