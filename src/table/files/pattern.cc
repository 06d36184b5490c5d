#include "table/files/pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>

#include "storage/path.h"

namespace lakedex::files {
namespace {

bool Matches(std::span<const std::string> glob, std::span<const std::string_view> parts) {
  if (glob.empty() || parts.empty()) return glob.empty() && parts.empty();
  if (glob.front() == "**") {
    return glob.size() == 1 || Matches(glob.subspan(1), parts) || Matches(glob, parts.subspan(1));
  }
  return fnmatch(glob.front().c_str(), std::string(parts.front()).c_str(), 0) == 0 &&
         Matches(glob.subspan(1), parts.subspan(1));
}

// Writers keep markers, checksums and unfinished work under such names.
bool IsHidden(std::string_view name) {
  return std::ranges::any_of(Split(name, '/'), [](std::string_view part) {
    return part.starts_with('.') || (part.starts_with('_') && part.find('=') == std::string_view::npos);
  });
}

bool BelongsToTable(std::string_view name) {
  return name.find("_delta_log/") != std::string_view::npos || name.ends_with(".hoodie/hoodie.properties") ||
         name.ends_with(".metadata.json");
}

// In lower case, and under that of a compression.
std::string ExtensionOf(std::string_view name) {
  std::string lower = AsciiLower(NameOf(name));
  if (lower.ends_with(".gz") || lower.ends_with(".zst")) lower.erase(lower.rfind('.'));
  return lower.find('.') == std::string::npos ? "" : lower.substr(lower.rfind('.') + 1);
}

// As Hive names its files: 000000_0, 000000_0.snappy or, when Spark writes them, part-00000.c000. Nor does a date or a
// version after a dot count, as in dump.2024-01-02; but a.parquet.1 is a copy.
bool LacksExtension(std::string_view name) {
  const std::string extension = ExtensionOf(name);
  if (extension.empty() || extension == "snappy" || (extension.front() == 'c' && ParseInteger(extension.substr(1))))
    return true;
  return extension.front() >= '0' && extension.front() <= '9' && !Pattern::FormatOf(name.substr(0, name.rfind('.')));
}

// The length of the start of `absolute` that the source `given` does not spell, if that looks like a partition.
size_t ImpliedPart(const std::string& given, const std::string& absolute) {
  const size_t mark = given.find("/./");
  const bool is_relative = !IsRemote(given) && !WithoutScheme(given).starts_with('/') && !given.starts_with('~');
  if (IsRemote(given) || (!is_relative && mark == std::string::npos)) return 0;
  std::string folder = AbsolutePath(is_relative ? "." : given.substr(0, mark + 1));
  while (!folder.empty() && !(absolute + "/").starts_with(folder + "/")) folder = std::string(ParentOf(folder));
  return folder.find('=') == std::string::npos ? 0 : folder.size() + 1;
}

FileFormat OnlyFormat(const std::string& source, const std::vector<StoredFile>& files) {
  std::set<FileFormat> formats;
  for (const StoredFile& file : files) {
    if (const auto format = Pattern::FormatOf(file.path)) formats.insert(*format);
  }
  if (formats.size() == 1) return *formats.begin();
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const FileFormat format : formats) names.emplace_back(FormatName(format));
  if (!names.empty()) {
    Fail(ErrorKind::kUsage, Quote(source), " has files of several formats: ", Join(names, ", "),
         ". Give the format that you mean, or a glob.");
  }
  Fail(ErrorKind::kNotFound, Quote(source), " is not an Iceberg, Delta or Hudi table, and has no Parquet, ORC, Avro, ",
       "CSV or JSON file. If a name lacks the usual extension, give the format.");
}

}  // namespace

Pattern::Pattern(const std::string& source)
    : source_(AbsolutePath(source)), implied_(ImpliedPart(source, source_)), base_(source_) {
  if (!IsGlob(source_)) return;
  base_ = ParentOf(std::string_view(source_).substr(0, source_.find_first_of("*?[")));
  implied_ = std::min(implied_, base_.size() + 1);
  for (const std::string_view part : Split(std::string_view(source_).substr(base_.size() + 1), '/')) {
    glob_.emplace_back(part);
  }
}

std::string Pattern::root() const {
  return implied_ == 0 ? source_
                       : Concat(source_.substr(0, implied_ - 1), "/./",
                                (source_ + "/").substr(implied_, source_.size() - implied_));
}

std::optional<FileFormat> Pattern::FormatOf(std::string_view name) {
  const std::string extension = ExtensionOf(name);
  if (extension == "pq" || extension == "parq") return FileFormat::kParquet;
  if (extension == "tsv") return FileFormat::kCsv;
  return extension == "jsonl" || extension == "ndjson" ? FileFormat::kJson : FileFormatNamed(extension);
}

bool Pattern::Reaches(std::string_view path) const {
  if (!path.starts_with(base_ + "/")) return false;
  path.remove_prefix(base_.size() + 1);
  return glob_.empty() ? !IsHidden(path) : Matches(glob_, Split(path, '/'));
}

Pattern::Files Pattern::ListFolder(Store& store, std::optional<FileFormat>& format) const {
  std::vector<StoredFile> files = store.ListAll(source_, [&](std::string_view name) {
    if (!format && BelongsToTable(name)) {
      Fail(ErrorKind::kUsage, Quote(source_), " holds the table metadata ", Quote(name),
           ". Give that table's own folder; or, to read the bare files, their format.");
    }
    return !IsHidden(name);
  });
  const auto is_other = [&](const StoredFile& file) { return FormatOf(file.name) != format; };
  if (files.empty()) return {};
  if (!format) format = OnlyFormat(source_, files);
  if (std::ranges::all_of(files, is_other)) {
    std::erase_if(files, [](const StoredFile& file) { return FormatOf(file.name).has_value(); });
    return {std::move(files)};
  }
  std::erase_if(files, [&](const StoredFile& file) {
    return is_other(file) && (!LacksExtension(file.name) || file.info.size == 0);
  });
  const bool has_example =
      std::ranges::any_of(files, [&](const StoredFile& file) { return !is_other(file) && file.info.size > 0; });
  return {std::move(files), has_example ? NameTest(LacksExtension) : nullptr};
}

Pattern::Files Pattern::List(Store& store, std::optional<FileFormat>& format) const {
  Files found;
  std::vector<StoredFile>& files = found.listed;
  if (!glob_.empty()) {
    const auto matches = [&](std::string_view name) { return Matches(glob_, Split(name, '/')); };
    const bool is_deep = std::ranges::count(glob_, "**") > 0;
    files = is_deep ? store.ListAll(base_, matches) : store.ListTree(base_, glob_.size(), matches);
  }
  // A name may hold what looks like a wildcard.
  const auto info = files.empty() ? store.Stat(source_) : std::nullopt;
  if (info && !info->is_folder) {
    files.push_back({std::string(NameOf(source_)), source_, *info});
  } else if (files.empty() && (info || glob_.empty())) {
    found = ListFolder(store, format);
  }
  const bool has_any = !files.empty();
  if (has_any && !format) format = OnlyFormat(source_, files);
  // In the other formats an empty file is damage.
  if (format >= FileFormat::kCsv) std::erase_if(files, [](const StoredFile& file) { return file.info.size == 0; });
  if (files.empty()) {
    const char* cause = glob_.empty() ? "the path does not exist" : "no file matches";
    if (info || has_any) cause = "it is empty";
    Fail(ErrorKind::kNotFound, "There is no table at ", Quote(source_), ": ", cause, ".");
  }
  return found;
}

}  // namespace lakedex::files
