#include "duckdb/takeover/file_call.h"

#include <algorithm>

#include "common/hash.h"
#include "duckdb/base/clues.h"
#include "duckdb/base/settings.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/stores/azure_store.h"
#include "duckdb/takeover/bound_files.h"
#include "storage/azure_url.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

// Whether the bind shows all that an option does, or it changes only how fast the files are read.
bool LeavesValuesAlone(const std::string& name, const Value& value, FileFormat format) {
  if (name == "auto_detect") return value.ToString() == "true";
  if (name == "binary_as_string") return value.ToString() == "false";
  if (name == "file_row_number") return format == FileFormat::kParquet || value.ToString() == "false";
  return name.starts_with("hive_") || IsOneOf(name, {"union_by_name", "filename", "explicit_cardinality", "parallel"});
}

// Those that each file is read with, or the name of one that lakedex cannot follow.
std::variant<ReaderOptions, std::string> OptionsOfCall(const OfficialScan& call, FileFormat format) {
  ReaderOptions options;
  for (const auto& [given, value] : call.options) {
    std::string name = AsciiLower(TextOf(given));
    if (LeavesValuesAlone(name, value, format)) continue;
    if (format == FileFormat::kParquet || !IsReaderOption(name) || value.IsNull()) return name;
    options[name] = OptionLiteral(value);
  }
  return options;
}

// Empty for the root of a file system, or a bucket.
std::string FolderAbove(const std::string& path) {
  const std::string_view parent = ParentOf(path);
  return parent.ends_with('/') ? "" : std::string(parent);
}

// The narrowest source that holds what `paths` name, where each is taken to start in `folder` unless that is empty.
files::Pattern SourceAround(std::string_view folder, const Value& paths) {
  const auto pattern_of = [&](const Value& path) {
    RequirePlainUrl(path.ToString());
    return files::Pattern(folder.empty() ? path.ToString() : Concat(folder, "/", path.ToString()));
  };
  if (paths.type().id() != LogicalTypeId::LIST) return pattern_of(paths);
  const auto& all = db::ListValue::GetChildren(paths);
  if (all.size() == 1) return pattern_of(all.front());
  std::string common = all.empty() ? "" : pattern_of(all.front()).base();
  for (const Value& path : all) {
    const std::string base = pattern_of(path).base() + "/";
    while (!common.empty() && !base.starts_with(common + "/")) common = FolderAbove(common);
  }
  if (common.empty()) Fail(ErrorKind::kUnsupported, "The paths of its list lie in no one folder.");
  return files::Pattern(common);
}

// What all the paths have before their names within `source`. Nothing if they lie elsewhere.
std::optional<std::string> PrefixWithin(const files::Pattern& source, const db::vector<db::OpenFileInfo>& paths) {
  const std::string& first = paths.front().path;
  const std::string absolute = AbsolutePath(first);
  const bool is_one_file = absolute == source.source();
  if (!is_one_file && !absolute.starts_with(source.base() + "/")) return std::nullopt;
  const std::string_view name =
      is_one_file ? NameOf(absolute) : std::string_view(absolute).substr(source.base().size() + 1);
  if (!first.ends_with(name)) return std::nullopt;
  const std::string prefix = first.substr(0, first.size() - name.size());
  std::set<std::string_view> seen;
  const auto is_within = [&](const db::OpenFileInfo& file) {
    return file.path.starts_with(prefix) && seen.insert(file.path).second &&
           (!prefix.empty() || !file.path.starts_with('/'));
  };
  return std::ranges::all_of(paths, is_within) ? std::optional(prefix) : std::nullopt;
}

// Differs after any of the files has changed.
std::string StateOf(Store& store, const db::vector<db::OpenFileInfo>& paths) {
  std::string state;
  for (const db::OpenFileInfo& file : paths) {
    PutString(state, file.path);
    // A store's listing has spared a request for each file.
    const auto is_listed = [&](const char* fact) {
      return IsRemote(file.path) && file.extended_info && file.extended_info->options.contains(fact);
    };
    if (is_listed("etag")) {
      for (const char* fact : {"etag", "last_modified"}) PutString(state, file.extended_info->options[fact].ToString());
    } else if (IsAzurePath(file.path) && is_listed("last_modified")) {
      PutString(state, AzureStore::InfoOf(file).LastingVersion());
    } else {
      PutString(state, store.Stat(file.path).value_or(FileInfo()).LastingVersion());
    }
  }
  return Digest128(state);
}

// All that the bind depends on, but for the files.
std::string ReadingOf(ClientContext& context, const Io& io, const OfficialScan& call) {
  std::string reading;
  PutString(reading, FunctionName(call.function));
  PutString(reading, Digest128(call.inputs.front().ToSQLString()));
  PutString(reading, io.host.time_zone());
  for (const char* setting : {"binary_as_string", "enable_geoparquet_conversion"}) {
    PutString(reading, SettingText(context, setting));
  }
  for (const auto& [name, value] : call.options) PutString(reading, Concat(TextOf(name), "=", value.ToSQLString()));
  return reading;
}

}  // namespace

FileCall::FileCall(ClientContext& context, const Io& io, FileFormat format, OfficialScan call)
    : context_(context), io_(io), format_(format), call_(std::move(call)) {
  const Value& paths = call_.inputs.front();
  if (paths.IsNull()) Fail(ErrorKind::kUsage, "The path is NULL.");
  const std::string search_path = SettingText(context, "file_search_path");
  for (const std::string_view folder : Split(search_path, ',')) {
    if (!folder.empty()) named_.push_back(SourceAround(folder, paths));
  }
  named_.push_back(SourceAround("", paths));
}

// A folder often holds a file for each table, and a glob tells which of them an index is of.
bool FileCall::MayHoldFiles(const files::Pattern& folder, const files::Pattern& own) const {
  if (own.source() != own.base() || !files::Pattern::FormatOf(own.source())) return true;
  return std::ranges::any_of(IndexesOf(io_, HomeOf(context_), TableId(folder)), [&](const Index& index) {
    return files::Pattern(index.RecentHead(io_)->definition.source).Reaches(own.source());
  });
}

std::vector<files::Pattern> FileCall::IndexedSources() const {
  const auto registered = HomeForBinds(context_, io_);
  const auto has_indexes = [&](const files::Pattern& source) {
    const std::string id = TableId(source);
    return !registered->OfTable(id).empty() && HasIndexes(io_, HomeOf(context_), id);
  };
  std::vector<files::Pattern> sources;
  for (const files::Pattern& own : named_) {
    if (has_indexes(own)) sources.push_back(own);
    for (std::string path = FolderAbove(own.base()); !path.empty(); path = FolderAbove(path)) {
      const files::Pattern folder(path);
      if (has_indexes(folder) && MayHoldFiles(folder, own)) sources.push_back(folder);
    }
  }
  return sources;
}

files::Pattern FileCall::OwnSource(const db::OpenFileInfo& first) const {
  const std::string path = AbsolutePath(first.path);
  const auto own = std::ranges::find_if(
      named_, [&](const files::Pattern& one) { return path == one.source() || path.starts_with(one.base() + "/"); });
  return own == named_.end() ? named_.back() : *own;
}

std::optional<files::Pattern> FileCall::LastSource(ClientContext& context, const Io& io, OfficialScan& call) {
  call.files_call = ReadingOf(context, io, call);
  const auto last = io.cache.Find<OfficialScan::TakenSource>(call.files_call);
  return last ? std::optional<files::Pattern>(last->text) : std::nullopt;
}

Replacement FileCall::Replace(const files::Pattern& source) const {
  const std::string table_id = TableId(source);
  const auto leave = [&](const std::string& reason) {
    NoteLeftToReader(context_, table_id, reason);
    return Replacement();
  };
  auto options = OptionsOfCall(call_, format_);
  if (const auto* unknown = std::get_if<std::string>(&options)) return leave(UnknownOption(*unknown));

  const db::FileGlobInput in_folder(db::FileGlobOptions::FALLBACK_GLOB, std::string(FormatName(format_)));
  auto paths =
      db::MultiFileReader::CreateDefault()->CreateFileList(context_, call_.inputs[0], in_folder)->GetAllFiles();
  const std::optional<std::string> prefix = PrefixWithin(source, paths);
  if (!prefix) {
    return leave(Concat("The paths name a file twice, or do not all reach theirs through ", Quote(source.base()),
                        " in one spelling. Name each file once, and start all paths alike."));
  }
  const std::string reading = Concat(table_id, call_.files_call, StateOf(io_.store, paths));
  // The bind takes far longer than a lookup: it samples texts, and may read every footer.
  const auto bound = io_.cache.GetOrLoad<BoundFiles>(reading, [&] {
    return BindFiles(context_, io_, call_, {source, OwnSource(paths.front()), format_, std::move(paths), *prefix},
                     std::get<ReaderOptions>(options), reading);
  });
  return bound->obstacle.empty() ? bound->replacement : leave(bound->obstacle);
}

db::unique_ptr<ScanBind> FileCall::Bind(const files::Pattern& source, db::vector<LogicalType>& types, Names& names) {
  if (call_.files_call.empty()) call_.files_call = ReadingOf(context_, io_, call_);
  Replacement replacement = Replace(source);
  auto bind =
      replacement.snapshot ? BindReplacement(context_, io_, std::move(replacement), call_, types, names) : nullptr;
  if (bind) {
    io_.cache.Put<OfficialScan::TakenSource>(call_.files_call,
                                             std::make_shared<OfficialScan::TakenSource>(source.source()));
  } else {
    call_.ExpectUnserved(io_);
  }
  return bind;
}

}  // namespace lakedex::duck
