#include <algorithm>

#include "duckdb/arguments.h"
#include "duckdb/files/text_reader.h"
#include "duckdb/takeover/takeover.h"
#include "duckdb/values.h"
#include "storage/path.h"
#include "table/files/open_files.h"

namespace lakedex::duck {
namespace {

// Whether the official reader means the same files, names and types by a call.
struct Agreement {
  // Nothing if it does not.
  std::optional<std::string> displayed_prefix;
  std::optional<uint64_t> expected_rows;

  static size_t MemoryBytes() { return sizeof(Agreement); }
};

// The official reader parses and casts these in the connection's time zone.
bool HasZonedTimes(const std::vector<Field>& fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return field.kind == TypeKind::kTimestampTz || TypeOf(field).id() == kZonedNanos || HasZonedTimes(field.children);
  });
}

Agreement Compare(const OfficialCall& call, const Snapshot& snapshot) {
  BoundFunction function = call.input.table_function;
  db::vector<Value> inputs = call.input.inputs;
  NamedArguments options = call.input.named_parameters;
  db::TableFunctionBindInput input(inputs, options, call.input.input_table_types, call.input.input_table_names,
                                   call.input.info, call.input.binder, function, call.input.ref);
  db::vector<LogicalType> types;
  Names names;
  const auto bind = call.official_bind(call.context, input, types, names);
  const auto has_type = [](const Field& column, const LogicalType& type) { return TypeOf(column) == type; };
  if (TextsOf(names) != snapshot.schema().Names() || !std::ranges::equal(snapshot.schema().columns, types, has_type))
    return {};

  std::set<std::string> paths;
  for (const auto& file : bind->Cast<db::MultiFileBindData>().file_list->GetAllFiles()) paths.insert(file.path);
  std::string prefix;
  for (size_t group = 0; group < snapshot.Groups(call.io).size(); ++group) {
    const std::vector<DataFile>& files = snapshot.Files(call.io, group, {})->files;
    if (group == 0 && !paths.empty()) {
      const std::string& first = *paths.begin();
      prefix = first.substr(0, first.size() - std::min(first.size(), files.front().name.size() - 2));
    }
    for (const DataFile& file : files) {
      if (paths.erase(prefix + file.name.substr(2)) == 0) return {};
    }
  }
  if (!paths.empty()) return {};
  const auto guess = function.cardinality == nullptr ? nullptr : function.cardinality(call.context, bind.get());
  const bool has_guess = guess && guess->has_estimated_cardinality && snapshot.info().format == "parquet";
  return {prefix, has_guess ? std::optional(guess->estimated_cardinality) : std::nullopt};
}

}  // namespace

Replacement ForFileReader(const OfficialCall& call, FileFormat format) {
  const files::Pattern pattern(AbsolutePath(call.path));
  if (!call.Concerns(pattern.TableId(format))) return {};
  const Arguments arguments(call.input);
  ReaderOptions options;
  std::string spelling = Concat("agreement ", call.path);
  for (const auto& [given, value] : call.input.named_parameters) {
    const std::string name = AsciiLower(TextOf(given));
    spelling += Concat(" ", name, "=", value.ToSQLString());
    // What these do shows in the columns.
    if (name == "union_by_name" || name == "hive_partitioning") continue;
    if (name == "auto_detect" && value.ToString() == "true") continue;
    const bool is_flag = name == "filename" || name == "file_row_number" || name == "binary_as_string";
    if (is_flag && value.type().id() == LogicalTypeId::BOOLEAN && value.ToString() == "false") continue;
    if (format == FileFormat::kParquet || !IsReaderOption(name) || value.IsNull()) return {};
    options[name] = value.ToSQLString();
  }
  auto snapshot = files::Open(call.io, pattern, format, options);
  const Value* hive = arguments.Find("hive_partitioning");
  if (hive != nullptr && !hive->GetValue<bool>() && !snapshot->PartitionSources().empty()) return {};
  const Likeness likeness = snapshot->info().likeness;
  const bool is_text = format != FileFormat::kParquet;
  const Likeness allowed = is_text ? Likeness::kOtherTypes : Likeness::kSame;
  if (likeness > allowed && (is_text || !arguments.Flag("union_by_name"))) return {};
  if ((is_text || likeness != Likeness::kSame) && HasZonedTimes(snapshot->schema().columns)) return {};
  Value binary_as_string;
  call.context.TryGetCurrentSetting("binary_as_string", binary_as_string);
  const auto agreement =
      call.io.cache.GetOrLoad<Agreement>(Concat(spelling, binary_as_string.ToString(), snapshot->info().cache_key),
                                         [&] { return Compare(call, *snapshot); });
  return agreement->displayed_prefix
             ? Replacement{std::move(snapshot), agreement->displayed_prefix, options, agreement->expected_rows}
             : Replacement();
}

}  // namespace lakedex::duck
