#include "duckdb/files/text_reader.h"

#include <algorithm>
#include <array>
#include <set>

#include "duckdb/base/clues.h"
#include "duckdb/base/database.h"
#include "duckdb/base/settings.h"
#include "duckdb/base/time_zone.h"

namespace lakedex::duck {
namespace {

// What the CSV reader can detect: the option, its other name, and the column of sniff_csv.
struct Detected {
  const char* option;
  const char* alias;
  const char* column;
};

constexpr std::array<Detected, 9> kDetected = {{{"delim", "sep", "Delimiter"},
                                                {"quote", "", "Quote"},
                                                {"escape", "", "Escape"},
                                                {"new_line", "", "NewLineDelimiter"},
                                                {"comment", "", "Comment"},
                                                {"skip", "", "SkipRows"},
                                                {"header", "", "HasHeader"},
                                                {"dateformat", "", "DateFormat"},
                                                {"timestampformat", "", "TimestampFormat"}}};

using DetectedCall = CachedText<struct DetectedCallTag>;

// So that DuckDB does not take a file's name for a glob.
std::string LiteralPath(const std::string& path) {
  std::string literal;
  for (const char letter : path) {
    literal += letter == '*' || letter == '?' || letter == '[' ? std::string{'[', letter, ']'} : std::string{letter};
  }
  return Value(literal).ToSQLString();
}

}  // namespace

std::string OptionLiteral(const Value& value) {
  // DuckDB 2 would add a type to NULL, and these texts are part of what an index records of a file.
  if (value.IsNull()) return "NULL";
  if (value.type().id() != LogicalTypeId::STRUCT || db::StructType::IsUnnamed(value.type())) return value.ToSQLString();
  std::vector<std::string> members;
  for (const Value& member : db::StructValue::GetChildren(value)) {
    const std::string name = TextOf(db::StructType::GetChildName(value.type(), members.size()));
    members.push_back(Concat(db::KeywordHelper::WriteQuoted(name, '\''), ": ", OptionLiteral(member)));
  }
  return Concat("{", Join(members, ", "), "}");
}

bool IsReaderOption(const std::string& name) {
  static const std::set<std::string_view> kOthers = {
      "all_varchar",   "allow_quoted_nulls", "auto_detect",   "columns",
      "compression",   "decimal_separator",  "encoding",      "format",
      "ignore_errors", "max_line_size",      "maximum_depth", "maximum_object_size",
      "names",         "normalize_names",    "null_padding",  "nullstr",
      "records",       "sample_size",        "strict_mode",   "thousands",
      "types"};
  return kOthers.contains(name) || (!name.empty() && std::ranges::any_of(kDetected, [&](const Detected& one) {
           return name == one.option || name == one.alias;
         }));
}

ReaderOptions ReaderOptionsOf(const Value* options) {
  ReaderOptions literals;
  if (options == nullptr) return literals;
  if (options->type().id() != LogicalTypeId::STRUCT) {
    Fail(ErrorKind::kUsage, "Write the options as a struct: {delim: ';'}.");
  }
  const auto& values = db::StructValue::GetChildren(*options);
  for (idx_t i = 0; i < values.size(); ++i) {
    const std::string name = AsciiLower(TextOf(db::StructType::GetChildName(options->type(), i)));
    if (!IsReaderOption(name)) {
      Fail(ErrorKind::kUsage, Quote(name),
           " is not an option of read_csv or read_json that lakedex takes. The page on table formats lists them.");
    }
    literals[name] = OptionLiteral(values[i]);
  }
  return literals;
}

TextReader::TextReader(ClientContext& context, const DataFile& file) : connection_(*context.db), file_(file) {
  CopySettings(context, *connection_.context);
  connection_.Query("SET lakedex_enabled = false; SET enable_progress_bar = false");
  CopyTimeZone(context, *connection_.context);
  if (!db::Settings::Get<db::PreserveInsertionOrderSetting>(context)) {
    // Rows are known by their positions.
    Fail(ErrorKind::kUsage, "lakedex reads CSV and JSON files only with SET preserve_insertion_order = true.");
  }
}

std::string TextReader::Call(const ReaderOptions& overrides) const {
  return CallOf(Concat("read_", FormatName(file_.format)), LiteralPath(file_.path), overrides) +
         ", hive_partitioning := false)";
}

std::string TextReader::CallOnAll(const std::vector<const DataFile*>& files) const {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const DataFile* file : files) paths.push_back(LiteralPath(file->path));
  return CallOf(Concat("read_", FormatName(file_.format)), Concat("[", Join(paths, ", "), "]"), {}) +
         ", hive_partitioning := false, union_by_name := true)";
}

std::string TextReader::DetectionKey() const {
  return Concat(file_.generation, " ", TimeZoneOf(*connection_.context), OptionsKey(file_.access->options), file_.path);
}

void TextReader::RememberDetected(const ReaderOptions& resolved) const {
  if (file_.format != FileFormat::kCsv || resolved.contains("auto_detect")) return;
  db::child_list_t<Value> columns;
  for (size_t i = 0; i < names_.size(); ++i) columns.emplace_back(Name(names_[i]), types()[i].ToString());
  std::string call = Concat("system.main.read_csv(", LiteralPath(file_.path),
                            ", auto_detect := false, hive_partitioning := false, columns := ",
                            OptionLiteral(Value::STRUCT(std::move(columns))));
  for (const auto& [name, value] : resolved) {
    const bool shapes_columns =
        IsOneOf(name, {"columns", "names", "types", "all_varchar", "normalize_names", "sample_size"});
    if (!shapes_columns && value != "NULL") call += Concat(", \"", name, "\" := ", value == "'(empty)'" ? "''" : value);
  }
  Database::Of(*connection_.context)
      ->cache.Put<DetectedCall>(DetectionKey(), std::make_shared<DetectedCall>(call + ")"));
}

std::optional<std::string> TextReader::CallAsDetected() const {
  const auto call = Database::Of(*connection_.context)->cache.Find<DetectedCall>(DetectionKey());
  return call ? std::optional(call->text) : std::nullopt;
}

// Without the closing parenthesis.
std::string TextReader::CallOf(std::string_view function, const std::string& paths, ReaderOptions options) const {
  options.insert(file_.access->options.begin(), file_.access->options.end());
  // Just deep enough to see that a column is past the limit. DuckDB's time and memory grow with the depth's square.
  if (file_.format == FileFormat::kJson) options.try_emplace("maximum_depth", Concat(kMaxNesting + 2));
  std::string sql = Concat("system.main.", function, "(", paths);
  for (const auto& [name, value] : options) {
    if (!IsReaderOption(name) && name != "store_rejects")
      Fail(ErrorKind::kUnsupported, "The reader option ", Quote(name), " is not supported.");
    sql += Concat(", \"", name, "\" := ", value);
  }
  return sql;
}

void TextReader::FailWith(const db::ErrorData& error) const {
  if (error.Type() == db::ExceptionType::INTERRUPT) Fail(ErrorKind::kInterrupted, "Interrupted.");
  const std::string& message = error.RawMessage();
  if (message.starts_with("Error when sniffing")) {
    Fail(ErrorKind::kUsage, "Cannot read ", Quote(file_.path), " as csv: no dialect fits all its lines. Look for ",
         "an unclosed quote or odd numbers of fields; or give the options delim, quote and strict_mode.");
  }
  Fail(error.Type() == db::ExceptionType::IO ? ErrorKind::kStorage : ErrorKind::kUsage, "Cannot read ",
       Quote(file_.path), " as ", FormatName(file_.format), ": ", message.substr(0, message.find("\n\nLINE ")));
}

void TextReader::Start(const std::string& query) {
  rows_.reset();
  statement_ = connection_.Prepare(query);
  if (statement_->HasError()) FailWith(statement_->GetErrorObject());
  names_ = TextsOf(statement_->GetNames());
}

db::unique_ptr<DataChunk> TextReader::Fetch() {
  if (!rows_) rows_ = std::make_unique<RowStream>(*statement_);
  auto chunk = rows_->Fetch();
  if (const db::ErrorData* error = rows_->error()) FailWith(*error);
  return chunk && chunk->size() > 0 ? std::move(chunk) : nullptr;
}

ReaderOptions TextReader::Resolved() {
  ReaderOptions options = file_.access->options;
  if (file_.format != FileFormat::kCsv || options.contains("auto_detect")) return options;
  rows_.reset();
  const auto sniffed = connection_.Query(Concat("FROM ", CallOf("sniff_csv", LiteralPath(file_.path), {}), ")"));
  if (sniffed->HasError()) FailWith(sniffed->GetErrorObject());
  const std::vector<std::string> names = TextsOf(ColumnNames(*sniffed));
  const auto row = sniffed->Fetch();
  for (const auto& [option, alias, column] : kDetected) {
    options.erase(alias);
    options[option] = OptionLiteral(row->GetValue(std::ranges::find(names, column) - names.begin(), 0));
  }
  return options;
}

}  // namespace lakedex::duck
