#include "duckdb/files/describe.h"

#include <algorithm>
#include <utility>

#include "common/json.h"
#include "duckdb/base/values.h"
#include "duckdb/files/opened_file.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/files/untidy_csv.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

// DuckDB's reader takes whatever fits, so a file that is not what it seems shows only in odd columns.
void RequirePlausibleCsv(const DataFile& file, const TextReader& reader) {
  const ReaderOptions& given = file.access->options;
  const auto was_given = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return given.contains(name); });
  };
  const auto& names = reader.names();
  if (names.size() == 1 && names.front().find_first_of(",;\t|") != std::string::npos &&
      !was_given({"delim", "sep", "columns"})) {
    Fail(ErrorKind::kUsage, Quote(file.path), " reads as the one column ", Quote(names.front()),
         ", since its lines have ",
         "different numbers of fields. Correct or remove the odd lines, or give the options delim and null_padding or "
         "ignore_errors.");
  }
  const auto is_made_up = [](const std::string& name) {
    return name.starts_with("column") && ParseInteger(name.substr(6));
  };
  const bool is_all_text =
      std::ranges::all_of(reader.types(), [](const LogicalType& type) { return type.id() == LogicalTypeId::VARCHAR; });
  if (is_all_text && std::ranges::count_if(names, is_made_up) * 2 >= std::ssize(names) &&
      !was_given({"header", "skip", "names", "columns"})) {
    Fail(ErrorKind::kUsage, "The first line of ", Quote(file.path),
         " does not name its columns. If a title or empty rows ",
         "stand above the header, give the option skip with their number. If it has no header, give header false.");
  }
}

void RequireNoByteOrderMark(Store& store, const DataFile& file) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (file.bytes >= kMark.size() && store.ReadRange(file.path, 0, kMark.size()) == kMark) {
    Fail(ErrorKind::kUsage, Quote(file.path),
         " starts with a byte-order mark, which DuckDB's JSON reader misreads. Save it without one.");
  }
}

// A late line with too many fields makes DuckDB take all lines above it for a title.
void RequireNoSkippedData(const DataFile& file, const ReaderOptions& resolved) {
  if (file.access->options.contains("skip") || !resolved.contains("skip") || !resolved.contains("header")) return;
  const int64_t skipped = ParseInteger(resolved.at("skip")).value_or(0);
  if (skipped < 2 || resolved.at("header") != "false") return;
  Fail(ErrorKind::kUsage, "The lines of ", Quote(file.path), " have different numbers of fields, so the first ",
       skipped, " would be skipped. Correct line ", skipped + 1, "; or, if those are a title, give the option skip.");
}

// Looks about as far as the readers do when they detect types.
std::set<int> ValuelessColumns(TextReader& reader, const std::vector<Field>& columns) {
  constexpr int kSampledChunks = 10;
  std::set<size_t> unseen;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind == TypeKind::kString) unseen.insert(i);
  }
  for (int sampled = 0; sampled < kSampledChunks && !unseen.empty(); ++sampled) {
    const auto chunk = reader.Fetch();
    if (!chunk) break;
    std::erase_if(unseen, [&](size_t i) { return db::VectorOperations::HasNotNull(chunk->data[i], chunk->size()); });
  }
  std::set<int> ids;
  for (const size_t i : unseen) ids.insert(columns[i].id);
  return ids;
}

std::vector<Field> FieldsOf(const TextReader& reader) {
  std::vector<Field> fields;
  fields.reserve(reader.names().size());
  for (size_t i = 0; i < reader.names().size(); ++i) fields.push_back(FieldOf(reader.names()[i], reader.types()[i]));
  return fields;
}

// Each field takes at least a byte, unless the file is compressed.
bool MayOutgrowSample(const DataFile& file, size_t columns) {
  constexpr uint64_t kSampledRows = 20480;
  const ReaderOptions& options = file.access->options;
  return file.bytes > kSampledRows * columns || file.path.ends_with(".gz") || file.path.ends_with(".zst") ||
         options.contains("compression") || options.contains("sample_size");
}

FileDescription DescribeText(ClientContext& context, Store& store, const DataFile& file) {
  if (file.format == FileFormat::kJson) RequireNoByteOrderMark(store, file);
  TextReader reader(context, file);
  reader.Start("FROM " + reader.Call());
  if (file.format == FileFormat::kCsv) RequirePlausibleCsv(file, reader);

  FileDescription description{.columns = FieldsOf(reader), .is_sampled = MayOutgrowSample(file, reader.names().size())};
  if (file.format == FileFormat::kCsv) {
    for (const std::string& name : reader.names()) PutString(description.dialect, name);
  }
  description.valueless = ValuelessColumns(reader, description.columns);
  const ReaderOptions resolved = reader.Resolved();
  RequireNoSkippedData(file, resolved);
  reader.RememberDetected(resolved);
  for (const auto& [name, value] : resolved) {
    if ((name == "dateformat" || name == "timestampformat") && value != "NULL") description.time_formats[name] = value;
    const bool only_decides_types = name == "types" || name == "all_varchar" || name == "sample_size";
    const bool is_quoting = name == "quote" || name == "escape" || name == "new_line";
    if (!only_decides_types) {
      PutString(is_quoting ? description.quoting : description.dialect, Concat(name, "=", value));
    }
  }
  return description;
}

FileDescription DescribeUntidyText(ClientContext& context, Store& store, const DataFile& file) {
  try {
    return DescribeText(context, store, file);
  } catch (const Error& error) {
    const auto tolerated = error.kind() == ErrorKind::kUsage ? TolerateUntidyLines(context, file) : std::nullopt;
    if (!tolerated) throw;
    return DescribeText(context, store, *tolerated);
  }
}

std::vector<Field> FieldsOf(const FileColumns& columns) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const auto& column : columns) fields.push_back(FieldOf(TextOf(column.name), column.type));
  return fields;
}

}  // namespace

FileDescription DescribeFile(ClientContext& context, Store& store, const DataFile& file) {
  // Each version of a plain file comes here first. DuckDB takes a local one for the last if they have the same size and
  // were written in the same second, and would read that one's bytes.
  if (!IsRemote(file.path)) {
    Uncache(context, file.path);
    // The key of its cached footer is spelled out, since DuckDB 2 does not export the prefix.
    db::ObjectCache::GetObjectCache(context).Delete("parquet_metadata-" + file.path);
  }
  if (IsText(file.format)) return DescribeUntidyText(context, store, file);
  if (file.access && !file.access->options.empty()) {
    Fail(ErrorKind::kUsage, "Reader options are for CSV and JSON files. Leave them out.");
  }
  if (file.format != FileFormat::kParquet) return {FieldsOf(OpenRows(context, store, file, {})->columns())};
  const OpenedFile opened(context, store, {std::make_shared<DataFile>(file)}, {}, MissingColumnPolicy::kFill);
  return {FieldsOf(opened.columns()), opened.parquet().footer().num_rows};
}

std::vector<Field> DetectJsonTogether(ClientContext& context, const std::vector<const DataFile*>& files) {
  TextReader reader(context, *files.front());
  reader.Start("FROM " + reader.CallOnAll(files));
  return FieldsOf(reader);
}

void AppendJson(const Value& value, std::string& json) {
  const LogicalTypeId type = value.IsNull() ? LogicalTypeId::SQLNULL : value.type().id();
  const char* separator = "";
  const auto member = [&](const std::string& name, const Value& inner) {
    if (inner.IsNull()) return;
    json += Concat(std::exchange(separator, ","), JsonString(name), ":");
    AppendJson(inner, json);
  };
  if (type == LogicalTypeId::STRUCT) {
    json += '{';
    const auto& fields = db::StructValue::GetChildren(value);
    for (idx_t i = 0; i < fields.size(); ++i) member(TextOf(db::StructType::GetChildName(value.type(), i)), fields[i]);
    json += '}';
  } else if (type == LogicalTypeId::MAP) {
    json += '{';
    for (const Value& pair : db::MapValue::GetChildren(value)) {
      member(db::StructValue::GetChildren(pair)[0].ToString(), db::StructValue::GetChildren(pair)[1]);
    }
    json += '}';
  } else if (type == LogicalTypeId::LIST) {
    json += '[';
    for (const Value& item : db::ListValue::GetChildren(value)) AppendJson(item, json += std::exchange(separator, ","));
    json += ']';
  } else if (type == LogicalTypeId::SQLNULL) {
    json += "null";
  } else {
    json +=
        type == LogicalTypeId::BOOLEAN || value.type().IsIntegral() ? value.ToString() : JsonString(value.ToString());
  }
}

}  // namespace lakedex::duck
