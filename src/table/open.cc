#include "table/open.h"

#include <algorithm>

#include "storage/path.h"
#include "storage/recheck.h"
#include "table/delta/open_delta.h"
#include "table/files/open_files.h"
#include "table/hudi/open_hudi.h"
#include "table/iceberg/locate.h"

namespace lakedex {
namespace {

bool HasIcebergMetadata(Store& store, const std::string& folder) {
  const auto is_metadata = [](const std::string& name) { return iceberg::MetadataNumber(name).has_value(); };
  return store.Stat(folder + "/version-hint.text") || std::ranges::any_of(store.List(folder), is_metadata);
}

bool HasDeltaLog(Store& store, const std::string& path) {
  const std::string log = path + "/_delta_log";
  return IsRemote(path) ? !store.ListFiles(log, {.limit = 4}).empty() : store.Stat(log).has_value();
}

// Empty for plain files. Delta and Hudi come first, since they can keep a lagging copy of their metadata as Iceberg.
std::string DetectTable(Store& store, const std::string& path) {
  if (IsRemote(path) && files::Pattern::IsGlob(path)) return "";
  if (NameOf(path) == "_delta_log" || NameOf(path) == ".hoodie") {
    Fail(ErrorKind::kUsage, Quote(path), " is a table's log. Give the folder that holds it.");
  }
  // DuckDB's allowed_paths may hold this file, and nothing under its name.
  if (const auto info = IsRemote(path) ? std::nullopt : store.Stat(path); info && !info->is_folder) return "";
  if (HasDeltaLog(store, path)) return "delta";
  if (store.Stat(path + "/.hoodie/hoodie.properties")) return "hudi";
  const bool is_iceberg =
      HasIcebergMetadata(store, path + "/metadata") || (NameOf(path) == "metadata" && HasIcebergMetadata(store, path));
  return is_iceberg ? "iceberg" : "";
}

// A dropped table's files may stay, beside those of a new one in a format that comes first.
bool MayBeSuperseded(const Io& io, const std::string& path, const std::string& format) {
  if (format == "delta" || !Recheck::IsDue(io.cache, path)) return false;
  if (format == "hudi") return HasDeltaLog(io.store, path);
  if (!IsRemote(path)) return HasDeltaLog(io.store, path) || io.store.Stat(path + "/.hoodie");
  return std::ranges::any_of(io.store.List(path),
                             [](const std::string& name) { return name == "_delta_log" || name == ".hoodie"; });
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
  if (format == "iceberg") return iceberg::Open(io, path, choice, source.may_guess_version);
  if (format == "delta") return delta::Open(io, path, choice);
  if (format == "hudi") return hudi::Open(io, path, choice);
  Fail(ErrorKind::kUsage, "The format ", Quote(format),
       " is unknown. Use one of: iceberg, delta, hudi, parquet, orc, avro, csv, json.");
}

std::shared_ptr<const Snapshot> OpenDetected(const Io& io, const std::string& path, const Source& source,
                                             const SnapshotChoice& choice) {
  if (path.ends_with("metadata.json") || path.ends_with("metadata.json.gz")) {
    return OpenAs(io, path, "iceberg", source, choice);
  }
  const std::string key = "format " + path;
  if (const auto known = io.cache.Find<CachedText>(key); known && !MayBeSuperseded(io, path, known->text)) {
    try {
      return OpenAs(io, path, known->text, source, choice);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      io.cache.Erase(key);
    }
  }
  const std::string format = DetectTable(io.store, path);
  if (!format.empty()) io.cache.Put<CachedText>(key, std::make_shared<CachedText>(CachedText{format}));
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
  RequirePlainUrl(name);
  const std::string path = AbsolutePath(name);
  if (MayNameCatalogTable(name)) {
    if (auto table = io.host.FindInCatalog(name)) {
      return iceberg::OpenMetadata(io, {.path = table->metadata_path, .catalog_name = table->name}, choice,
                                   iceberg::PathRule::kAsRecorded);
    }
    if (!io.store.Stat(path)) {
      Fail(ErrorKind::kNotFound, "There is no table at ", Quote(name), ". If it is in a catalog, ATTACH that with ",
           "TYPE iceberg first (on the command line, with --init), and write catalog.namespace.table, with a nested ",
           "namespace in double quotes.");
    }
  }
  return source.format.empty() ? OpenDetected(io, path, source, choice)
                               : OpenAs(io, path, AsciiLower(source.format), source, choice);
}

}  // namespace lakedex
