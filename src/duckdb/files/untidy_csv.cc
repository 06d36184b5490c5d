#include "duckdb/files/untidy_csv.h"

#include "duckdb/database.h"
#include "duckdb/files/text_reader.h"

namespace lakedex::duck {
namespace {

struct Tolerated {
  std::shared_ptr<const FileAccess> access;

  static size_t MemoryBytes() { return sizeof(FileAccess); }
};

std::string ToleratedKey(const DataFile& file) {
  return Concat("tolerated ", OptionsKey(file.access->options), file.path, " ", file.generation);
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

// Whether the options drop nothing but lines of spaces.
bool LosesNothing(TextReader& reader, ReaderOptions options) {
  if (options.contains("strict_mode")) {
    // The lenient reader cuts a line with too many fields short, or skips all lines above it, unless it may pad them.
    const auto count = [&](const ReaderOptions& with) {
      reader.Start(Concat("SELECT count(*) OVER (), * FROM ", reader.Call(with), " LIMIT 1"));
      const auto row = reader.Fetch();
      return std::pair(reader.names(), row ? row->GetValue(0, 0).GetValue<int64_t>() : 0);
    };
    const auto [names, rows] = count(options);
    const auto padded = count({{"strict_mode", "false"}, {"null_padding", "true"}, {"sample_size", "-1"}});
    if (names != padded.first || (rows != padded.second && !options.contains("ignore_errors"))) return false;
  }
  const bool drops_lines = options.contains("ignore_errors");
  if (drops_lines) options["store_rejects"] = "true";
  reader.Start("FROM " + reader.Call(options));
  // A line of spaces makes a whole file read as one column.
  if (reader.names().size() == 1 && reader.names().front().find_first_of(",;\t|") != std::string::npos) return false;
  while (reader.Fetch()) {
  }
  if (!drops_lines) return true;
  reader.Start("SELECT bool_and(regexp_full_match(csv_line, '\\s*')) FROM temp.main.reject_errors");
  // With no such line, the file's fault is another.
  return Value::NotDistinctFrom(reader.Fetch()->GetValue(0, 0), Value::BOOLEAN(true));
}

}  // namespace

std::optional<DataFile> TolerateUntidyLines(ClientContext& context, const DataFile& file) {
  const ReaderOptions& given = file.access->options;
  if (file.format != FileFormat::kCsv || given.contains("ignore_errors") || given.contains("strict_mode"))
    return std::nullopt;
  std::vector<ReaderOptions> candidates = {{{"ignore_errors", "true"}}};
  if (HasMixedLineEnds(context, file.path)) {
    candidates.push_back({{"strict_mode", "false"}});
    candidates.push_back({{"strict_mode", "false"}, {"ignore_errors", "true"}});
  }
  for (ReaderOptions& options : candidates) {
    try {
      if (TextReader reader(context, file); !LosesNothing(reader, options)) continue;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
      continue;
    }
    options.insert(given.begin(), given.end());
    DataFile tolerated = file;
    tolerated.access = std::make_shared<FileAccess>(FileAccess{options});
    Database::Of(context)->cache.Put<Tolerated>(ToleratedKey(file),
                                                std::make_shared<Tolerated>(Tolerated{tolerated.access}));
    return tolerated;
  }
  return std::nullopt;
}

DataFile AsTolerated(ClientContext& context, const DataFile& file) {
  DataFile tolerated = file;
  if (const auto known = Database::Of(context)->cache.Find<Tolerated>(ToleratedKey(file)))
    tolerated.access = known->access;
  return tolerated;
}

}  // namespace lakedex::duck
