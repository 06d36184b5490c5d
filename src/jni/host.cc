#include <thread>

#include "jni/engine.h"
#include "jni/wire.h"

namespace lakedex::jni {

void JvmEngine::Drain(std::string_view name, const std::string& arguments,
                      const std::function<void(ByteReader&)>& visit) const {
  const std::string cursor = jvm_.Ask(name, arguments);
  for (std::string batch; !(batch = jvm_.Ask("next", cursor)).empty();) {
    for (ByteReader in(batch); !in.done();) visit(in);
  }
}

void JvmEngine::ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy /*on_missing*/,
                         const RowVisitor& visit) {
  if (columns.front().is_identified_by_name()) {
    Fail(ErrorKind::kUnsupported, "lakedex on Spark does not support Hudi tables. Use DuckDB for their indexes.");
  }
  std::string arguments;
  PutDataFile(arguments, file, 0);
  PutList(arguments, columns, PutField);
  std::vector<Scalar> row(columns.size());
  uint64_t position = 0;
  Drain("read_rows", arguments, [&](ByteReader& in) {
    for (Scalar& value : row) value = Scalar::Decode(in);
    visit(position++, row);
  });
}

void JvmEngine::ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                           const std::function<void(std::string_view json)>& visit) {
  std::string arguments;
  PutString(arguments, file.path);
  PutList(arguments, columns, PutField);
  Drain("read_as_json", arguments, [&](ByteReader& in) { visit(in.String()); });
}

FileDescription JvmEngine::Describe(const DataFile& file) {
  std::string reading;
  if (file.format == FileFormat::kCsv || file.format == FileFormat::kJson) {
    const auto option = file.access->options.find(kSparkOption);
    if (option == file.access->options.end()) {
      Fail(ErrorKind::kUnsupported, "An index of CSV or JSON files belongs to the engine that made it, whose parser ",
           "decides the values. On Spark, create it from a DataFrame, or give the format.");
    }
    reading = option->second;
  }
  std::string arguments;
  PutDataFile(arguments, file, 0);
  PutString(arguments, reading);
  const std::string answer = jvm_.Ask("describe", arguments);
  ByteReader in(answer);
  FileDescription description{.columns = ReadList(in, ReadField), .dialect = reading};
  if (!in.done()) description.rows = in.Varint();
  return description;
}

std::vector<ColumnChunks> JvmEngine::ChunksOf(const DataFile& file, const std::vector<Field>& columns) {
  if (file.format != FileFormat::kParquet || columns.size() != 1 || !columns.front().is_nested()) return {};
  const Field& column = columns.front();
  std::string arguments;
  PutDataFile(arguments, file, 0);
  PutString(arguments, column.mapped_names.empty() ? column.name : column.mapped_names.front());
  const std::string answer = jvm_.Ask("column_bytes", arguments);
  ColumnChunks found;
  for (ByteReader in(answer); !in.done();) found.chunks.push_back({in.Varint(), in.Varint(), in.Varint()});
  return {found};
}

Field JvmEngine::CommonType(const Field& left, const Field& right) {
  const auto widens = [](const Field& from, const Field& to) {
    return (from.kind == TypeKind::kInt && to.kind == TypeKind::kLong) ||
           (from.kind == TypeKind::kFloat && to.kind == TypeKind::kDouble);
  };
  if (left.TypeName() == right.TypeName() || widens(right, left)) return left;
  if (widens(left, right)) return right;
  Field common = left;
  if (!left.is_nested() || left.kind != right.kind) {
    common.kind = TypeKind::kOther;
    common.sql_type = "MIXED";
    common.children.clear();
    return common;
  }
  for (const Field& child : right.children) {
    const auto known = std::ranges::find(common.children, child.id, &Field::id);
    if (known == common.children.end()) {
      common.children.push_back(child);
    } else {
      *known = CommonType(*known, child);
    }
  }
  return common;
}

void JvmEngine::Warn(const std::string& cause, const std::string& message) {
  std::string arguments;
  PutString(arguments, cause);
  PutString(arguments, message);
  jvm_.Ask("warn", arguments);
}

std::string JvmEngine::Spell(const Remedy& remedy) {
  using enum Remedy::Step;
  switch (remedy.step) {
    case kRefresh:
      return "refresh_index for " + remedy.subject;
    case kRelocate:
      return Concat("refresh_index for ", remedy.subject, ", with the new source");
    case kOptimize:
      return "optimize_index for " + remedy.subject;
    case kRepair:
      return Concat("verify_index for ", remedy.subject, ", with repair");
    case kRestore:
      return "restore_index for " + remedy.subject;
    case kList:
      return "indexes()";
    case kPurgeTable:
      return "purge_table";
    case kClearUsage:
      return "clear_usage, on DuckDB,";
    case kSetting:
      break;
  }
  return "spark.lakedex." + remedy.subject;
}

std::string JvmEngine::Show(const Scalar& value, const Field& column) {
  if (!column.Holds(value)) return "?";  // a bound that was cut short
  std::string arguments;
  PutField(arguments, column);
  value.Encode(arguments);
  return jvm_.Ask("show", arguments);
}

size_t JvmEngine::threads() {
  constexpr size_t kMostOnTheDriver = 8;
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostOnTheDriver);
}

std::string JvmEngine::time_zone() {
  const std::string answer = jvm_.Ask("time_zone");
  ByteReader in(answer);
  return ReadText(in);
}

int64_t JvmEngine::ConvertTime(std::string_view question, int64_t micros) const {
  std::string arguments;
  PutZigzag(arguments, micros);
  return ByteReader(jvm_.Ask(question, arguments)).Zigzag();
}

std::optional<CatalogTable> JvmEngine::FindInCatalog(const std::string& source) {
  std::string arguments;
  PutString(arguments, source);
  const std::string answer = jvm_.Ask("find_in_catalog", arguments);
  ByteReader in(answer);
  return CatalogTable{source, ReadText(in)};
}

}  // namespace lakedex::jni
