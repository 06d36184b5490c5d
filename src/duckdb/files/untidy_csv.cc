#include "duckdb/files/untidy_csv.h"

#include "duckdb/base/database.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/stores/line_feed_file_system.h"

namespace lakedex::duck {
namespace {

struct Tolerated {
  std::shared_ptr<const FileAccess> access;

  static size_t MemoryBytes() { return sizeof(FileAccess); }
};

std::string ToleratedKey(const DataFile& file) {
  return Concat(OptionsKey(file.access->options), file.path, " ", file.generation);
}

bool HasMixedLineEnds(ClientContext& context, const std::string& path) {
  const auto file = db::FileSystem::GetFileSystem(context).OpenFile(
      path, db::FileFlags::FILE_FLAGS_READ | db::FileCompressionType::AUTO_DETECT);
  std::string buffer(size_t{1} << 20, '\0');
  std::set<std::string_view> ends;
  char last = 0;
  for (int64_t size = 0; ends.size() < 2 && (size = file->Read(buffer.data(), buffer.size())) > 0;) {
    for (const char next : std::string_view(buffer).substr(0, size)) {
      if (next == '\n' || last == '\r') ends.insert(next != '\n' ? "\r" : last == '\r' ? "\r\n" : "\n");
      last = next;
    }
  }
  return ends.size() > 1;
}

DataFile With(DataFile file, ReaderOptions options) {
  options.insert(file.access->options.begin(), file.access->options.end());
  file.access = std::make_shared<FileAccess>(FileAccess{std::move(options)});
  return file;
}

// Reads every value, as text. Returns what stands for all of them, whatever their line ends.
std::string DigestOf(TextReader& reader, ReaderOptions options = {}) {
  options["all_varchar"] = "true";
  reader.Start("FROM " + reader.Call(options));
  std::string digest = Join(reader.names(), "\n");
  reader.Start(Concat(R"(SELECT count(*), sum(hash(regexp_replace(COLUMNS(*)::VARCHAR, '\r\n?', chr(10), 'g'))) FROM )",
                      reader.Call(options)));
  const auto row = reader.Fetch();
  for (idx_t column = 0; column < row->ColumnCount(); ++column) digest += " " + row->GetValue(column, 0).ToString();
  return digest;
}

// Whether all that ignore_errors drops of the file are lines of spaces, and there is one.
bool DropsOnlySpaces(ClientContext& context, const DataFile& file) {
  try {
    TextReader reader(context, file);
    reader.Start("FROM " + reader.Call({{"ignore_errors", "true"}, {"store_rejects", "true"}}));
    // A line of spaces makes a whole file read as one column.
    if (reader.names().size() == 1 && reader.names().front().find_first_of(",;\t|") != std::string::npos) return false;
    while (reader.Fetch()) {
    }
    reader.Start("SELECT bool_and(regexp_full_match(csv_line, '\\s*')) FROM temp.main.reject_errors");
    return Value::NotDistinctFrom(reader.Fetch()->GetValue(0, 0), Value::BOOLEAN(true));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    return false;
  }
}

// Only DuckDB's lenient reader takes mixed line ends, and it also guesses other quotes and cuts long lines short. So
// the strict one reads the file with even line ends first: it gives the quotes, any other fault, and the right values.
std::optional<DataFile> TolerateLineEnds(ClientContext& context, const DataFile& file) {
  DataFile even = file;
  even.path = WithLineFeeds(file.path);
  if (DropsOnlySpaces(context, even)) even = With(even, {{"ignore_errors", "true"}});
  ReaderOptions options;
  std::string expected;
  try {
    TextReader strict(context, even);
    expected = DigestOf(strict);
    options = strict.Resolved();
  } catch (const Error& error) {
    Fail(error.kind(), db::StringUtil::Replace(error.what(), even.path, file.path));
  }
  std::erase_if(options, [](const auto& option) { return option.first != "quote" && option.first != "escape"; });
  for (auto& [option, literal] : options) {
    if (literal == "'(empty)'") literal = "''";
  }
  options["strict_mode"] = "false";
  if (even.access->options.contains("ignore_errors")) options["ignore_errors"] = "true";
  const DataFile tolerated = With(file, options);
  TextReader lenient(context, tolerated);
  return DigestOf(lenient) == expected ? std::optional(tolerated) : std::nullopt;
}

}  // namespace

std::optional<DataFile> TolerateUntidyLines(ClientContext& context, const DataFile& file) {
  const ReaderOptions& given = file.access->options;
  if (file.format != FileFormat::kCsv || given.contains("ignore_errors") || given.contains("strict_mode"))
    return std::nullopt;
  std::optional<DataFile> tolerated;
  if (DropsOnlySpaces(context, file)) {
    tolerated = With(file, {{"ignore_errors", "true"}});
  } else if (HasMixedLineEnds(context, file.path)) {
    tolerated = TolerateLineEnds(context, file);
  }
  if (tolerated)
    Database::Of(context)->cache.Put<Tolerated>(ToleratedKey(file),
                                                std::make_shared<Tolerated>(Tolerated{tolerated->access}));
  return tolerated;
}

DataFile AsTolerated(ClientContext& context, const DataFile& file) {
  DataFile tolerated = file;
  if (const auto known = Database::Of(context)->cache.Find<Tolerated>(ToleratedKey(file)))
    tolerated.access = known->access;
  return tolerated;
}

}  // namespace lakedex::duck
