#include "table/open.h"

#include <algorithm>

#include "storage/azure_url.h"
#include "storage/path.h"
#include "storage/recheck.h"
#include "table/ducklake.h"
#include "table/files/open_files.h"
#include "table/formats.h"
#include "table/iceberg/iceberg_snapshot.h"

namespace lakedex {
namespace {

using DetectedFormat = CachedText<struct DetectedFormatTag>;

// Empty for plain files.
std::string DetectTable(Store& store, const std::string& path) {
  if (IsRemote(path) && files::Pattern::IsGlob(path)) return "";
  if (!NameOf(path).empty() && std::ranges::count(TableFormats(), NameOf(path), &TableFormat::log_folder) > 0) {
    Fail(ErrorKind::kUsage, Quote(path), " is a table's log. Give the folder that holds it.");
  }
  // DuckDB's allowed_paths may hold this file, and nothing under its name.
  if (const auto info = IsRemote(path) ? std::nullopt : store.Stat(path); info && !info->is_folder) return "";
  const auto found =
      std::ranges::find_if(TableFormats(), [&](const TableFormat& one) { return one.is_at(store, path); });
  return found == TableFormats().end() ? "" : std::string(found->name);
}

// A dropped table's files may stay, beside those of a new one in a format that comes first.
bool MayBeSuperseded(const Io& io, const std::string& path, const std::string& format) {
  const std::span earlier(TableFormats().begin(), std::ranges::find(TableFormats(), format, &TableFormat::name));
  if (earlier.empty() || !Recheck::IsDue(io.cache, path)) return false;
  // On Azure, a folder's listing has all that is within it.
  if (earlier.size() == 1 || !IsRemote(path) || IsAzurePath(path)) {
    return std::ranges::any_of(earlier, [&](const TableFormat& one) { return one.is_at(io.store, path); });
  }
  // One request answers for all of them.
  return std::ranges::any_of(io.store.List(path), [&](const std::string& name) {
    return std::ranges::count(earlier, name, &TableFormat::log_folder) > 0;
  });
}

std::shared_ptr<const Snapshot> OpenAs(const Io& io, const std::string& path, const std::string& format,
                                       const Source& source, const SnapshotChoice& choice) {
  const ReaderOptions& options = source.options;
  const auto file_format = FileFormatNamed(format);
  if (format.empty() || file_format) {
    auto snapshot = files::Open(io, files::Pattern(source.path), file_format, options);
    if (choice.id || choice.as_of_ms || choice.ref) {
      Fail(ErrorKind::kUsage, "Plain files have no history to travel in.");
    }
    return snapshot;
  }
  if (!options.empty()) Fail(ErrorKind::kUsage, "Reader options are for CSV and JSON files. Leave them out.");
  std::string known;
  for (const TableFormat& one : TableFormats()) {
    if (one.name == format) return one.open(io, path, source, choice);
    known.insert(0, Concat(one.name, ", "));
  }
  Fail(ErrorKind::kUsage, "The format ", Quote(format), " is unknown. Use one of: ", known,
       "parquet, orc, avro, csv, json.");
}

std::shared_ptr<const Snapshot> OpenDetected(const Io& io, const std::string& path, const Source& source,
                                             const SnapshotChoice& choice) {
  if (path.ends_with("metadata.json") || path.ends_with("metadata.json.gz")) {
    return OpenAs(io, path, "iceberg", source, choice);
  }
  if (const auto known = io.cache.Find<DetectedFormat>(path); known && !MayBeSuperseded(io, path, known->text)) {
    try {
      return OpenAs(io, path, known->text, source, choice);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      io.cache.Erase<DetectedFormat>(path);
    }
  }
  const std::string format = DetectTable(io.store, path);
  if (!format.empty()) io.cache.Put<DetectedFormat>(path, std::make_shared<DetectedFormat>(DetectedFormat{format}));
  return OpenAs(io, path, format, source, choice);
}

}  // namespace

bool MayNameCatalogTable(std::string_view source) {
  const std::string_view catalog = source.substr(0, source.find('.'));
  return std::ranges::count(source, '.') >= 2 && !catalog.empty() && catalog.find('/') == std::string_view::npos &&
         !source.ends_with(".metadata.json") && !files::Pattern::IsGlob(source);
}

std::shared_ptr<const Snapshot> OpenTable(const Io& io, const Source& source, const SnapshotChoice& choice) {
  const std::string& name = source.path;
  if (name.empty()) Fail(ErrorKind::kUsage, "The source is empty. Give a table's folder, or a file, folder or glob.");
  if (ducklake::IsCatalogPath(name)) ducklake::Refuse("The source");  // it may hold a database's password
  RequirePlainUrl(name);
  const std::string path = AbsolutePath(name);
  if (io.host.NamesDuckLakeTable(name) && !io.store.Stat(path)) ducklake::Refuse(Quote(name));
  if (MayNameCatalogTable(name)) {
    if (auto table = io.host.FindInCatalog(name)) {
      return iceberg::OpenMetadata(io, {.path = table->metadata_path, .catalog_name = table->name}, choice,
                                   iceberg::PathRule::kAsRecorded);
    }
    if (!io.store.Stat(path)) {
      Fail(ErrorKind::kNotFound, "There is no table at ", Quote(name), ". If it is in a catalog, ATTACH that with ",
           "TYPE iceberg first (on the command line, with --init), or name it in PyIceberg's configuration. Then ",
           "write catalog.namespace.table, with a nested namespace in double quotes.");
    }
  }
  return source.format.empty() ? OpenDetected(io, path, source, choice)
                               : OpenAs(io, path, AsciiLower(source.format), source, choice);
}

}  // namespace lakedex
