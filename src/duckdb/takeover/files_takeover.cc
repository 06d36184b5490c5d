#include <algorithm>

#include "common/hash.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/takeover/bound_files.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

std::string SettingText(ClientContext& context, const char* name) {
  Value value;
  return context.TryGetCurrentSetting(name, value) && !value.IsNull() ? value.ToString() : "";
}

// Those that each file is read with. Nothing if the call has one that lakedex cannot follow.
std::optional<ReaderOptions> OptionsOfCall(const OfficialCall& call, FileFormat format) {
  ReaderOptions options;
  for (const auto& [given, value] : call.input.named_parameters) {
    const std::string name = AsciiLower(TextOf(given));
    // What these do shows in the bind.
    if (name == "union_by_name" || name.starts_with("hive_")) continue;
    if (name == "auto_detect" && value.ToString() == "true") continue;
    const bool is_flag = name == "filename" || name == "file_row_number" || name == "binary_as_string";
    if (is_flag && value.type().id() == LogicalTypeId::BOOLEAN && value.ToString() == "false") continue;
    if (format == FileFormat::kParquet || !IsReaderOption(name) || value.IsNull()) return std::nullopt;
    options[name] = value.ToSQLString();
  }
  return options;
}

// The sources with indexes that the call may mean. The rows never depend on this guess.
std::vector<files::Pattern> IndexedSources(const OfficialCall& call, FileFormat format) {
  std::vector<files::Pattern> sources;
  const std::string search_path = SettingText(call.context, "file_search_path");
  for (const std::string_view folder : Split(search_path, ',')) {
    if (!folder.empty()) sources.emplace_back(Concat(folder, "/", call.path));
  }
  sources.emplace_back(call.path);
  std::erase_if(sources, [&](const files::Pattern& source) { return !call.Concerns(source.TableId(format)); });
  return sources;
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
    if (IsRemote(file.path) && file.extended_info && file.extended_info->options.contains("etag")) {
      for (const char* fact : {"etag", "last_modified"}) PutString(state, file.extended_info->options[fact].ToString());
    } else {
      PutString(state, store.Stat(file.path).value_or(FileInfo()).version);
    }
  }
  return Digest128(state);
}

// All that the bind depends on, but for the files.
std::string ReadingOf(const OfficialCall& call) {
  std::string reading;
  PutString(reading, call.path);
  PutString(reading, call.io.host.time_zone());
  for (const char* setting : {"binary_as_string", "enable_geoparquet_conversion"})
    PutString(reading, SettingText(call.context, setting));
  for (const auto& [name, value] : call.input.named_parameters)
    PutString(reading, Concat(TextOf(name), "=", value.ToSQLString()));
  return reading;
}

}  // namespace

Replacement ForFileReader(const OfficialCall& call, FileFormat format) {
  const std::vector<files::Pattern> sources = IndexedSources(call, format);
  const std::optional<ReaderOptions> options = OptionsOfCall(call, format);
  if (sources.empty() || !options) return {};

  const db::FileGlobInput in_folder(db::FileGlobOptions::FALLBACK_GLOB, std::string(FormatName(format)));
  auto paths = db::MultiFileReader::CreateDefault()
                   ->CreateFileList(call.context, call.input.inputs[0], in_folder)
                   ->GetAllFiles();
  for (const files::Pattern& source : sources) {
    const std::optional<std::string> prefix = PrefixWithin(source, paths);
    if (!prefix) continue;
    const std::string table_id = source.TableId(format);
    const std::string reading = Concat(ReadingOf(call), StateOf(call.io.store, paths));
    // The bind takes far longer than a lookup: it samples texts, and may read every footer.
    const auto bound = call.io.cache.GetOrLoad<BoundFiles>(Concat(table_id, reading), [&] {
      return BindFiles(call, {source, format, std::move(paths), *prefix}, *options, reading);
    });
    if (!bound->obstacle.empty()) NoteLeftToReader(call.context, table_id, bound->obstacle);
    return bound->replacement;
  }
  return {};
}

}  // namespace lakedex::duck
