#include "maintenance/define.h"

#include <algorithm>
#include <cmath>

#include "table/parse_term.h"

namespace lakedex {
namespace {

constexpr size_t kLongestName = 128;

void CheckName(const std::string& name) {
  const auto is_word = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || static_cast<uint8_t>(c) >= 0x80;
  };
  const std::string lower = AsciiLower(name);
  if (name.empty() || name.size() > kLongestName || !is_word(lower.front()) ||
      !std::ranges::all_of(lower, [&](char c) { return is_word(c) || c == '-' || c == '.'; })) {
    Fail(ErrorKind::kUsage, Quote(name), " is not a valid index name. Use up to ", kLongestName,
         " letters, digits, '_', '-' and '.', and do not start with the last two.");
  }
}

// The place of `given` among `choices`. The first is the default.
size_t Choice(std::string_view what, const std::string& given, std::span<const std::string_view> choices) {
  const auto found = given.empty() ? choices.begin() : std::ranges::find(choices, AsciiLower(given));
  if (found == choices.end()) {
    Fail(ErrorKind::kUsage, "The ", what, " ", Quote(given),
         " is unknown. Use one of: ", Join({choices.begin(), choices.end()}, ", "), ".");
  }
  return found - choices.begin();
}

Arrangement SkippingOf(const CreateOptions& options) {
  if (options.sketches.empty() || !options.keys.empty() || !options.include.empty()) {
    Fail(ErrorKind::kUsage,
         "A skipping index has sketches, and no keys or included columns. Give each column one of minmax, bloom and "
         "values, as in sketches={'email': 'bloom'} or --sketch email=bloom.");
  }
  if (!options.layout.empty() || options.buckets) {
    Fail(ErrorKind::kUsage, "A skipping index has no layout and no buckets. Leave them out.");
  }
  const double rate = options.false_positive_rate.value_or(Arrangement::kDefaultFalsePositiveRate);
  if (std::isnan(rate) || rate < Arrangement::kLowestRate || rate > Arrangement::kHighestRate) {
    Fail(ErrorKind::kUsage, "The false-positive rate must be from 0.000001 to 0.5. For 1%, give 0.01.");
  }
  return {.order = Order::kSketches, .false_positive_rate = rate};
}

Arrangement ArrangementOf(const CreateOptions& options) {
  constexpr std::array<std::string_view, 2> kKinds = {"covering", "skipping"};
  const bool is_skipping =
      options.kind.empty() ? !options.sketches.empty() : Choice("index kind", options.kind, kKinds) == 1;
  if (is_skipping) return SkippingOf(options);
  if (!options.sketches.empty() || options.false_positive_rate) {
    Fail(ErrorKind::kUsage, "Only a skipping index has sketches and a false-positive rate. Leave them out.");
  }
  Arrangement arrangement{static_cast<Order>(Choice("layout", options.layout, kLayoutNames))};
  if (options.keys.empty()) {
    Fail(ErrorKind::kUsage, "An index needs at least one key. Name the column that your queries filter.");
  }
  if (arrangement.order == Order::kCurve && options.keys.size() > Arrangement::kMostCurveKeys) {
    Fail(ErrorKind::kUsage, "The zorder layout takes at most ", Arrangement::kMostCurveKeys,
         " keys, and prunes best with 2 to 4.");
  }
  if (arrangement.order != Order::kHash) {
    if (!options.buckets) return arrangement;
    Fail(ErrorKind::kUsage, "The ", arrangement.layout(),
         " layout has no buckets. Leave them out, or use the hash layout.");
  }
  const int64_t buckets = options.buckets.value_or(Arrangement::kDefaultBuckets);
  if (buckets < 1 || buckets > Arrangement::kMostBuckets) {
    Fail(ErrorKind::kUsage, "The number of buckets must be from 1 to ", Arrangement::kMostBuckets, ".");
  }
  arrangement.buckets = static_cast<int>(buckets);
  return arrangement;
}

ColumnRef ColumnFor(const Schema& schema, const std::string& text, bool is_key) {
  const Field column = ParseTerm(schema, text);
  if (is_key && !column.is_scalar()) {
    Fail(ErrorKind::kUsage, "The column ", Quote(column.name), " is a ", column.TypeName(),
         ", and a key must have a primitive type that indexes support.");
  }
  if (!is_key && !column.term().is_field()) {
    Fail(ErrorKind::kUnsupported, "The expression ", Quote(column.name),
         " is supported only as a key. Include the column that it reads.");
  }
  if (!IsStorable(column)) {
    Fail(ErrorKind::kUnsupported, "The column ", Quote(column.name), " has the type ", column.TypeName(),
         ", which is not supported in an index. Leave it out: queries will fetch it from the table.");
  }
  return {column.term(), column.name};
}

void DefineSketches(const CreateOptions& options, const Schema& schema, Definition& definition) {
  for (const auto& [text, sketch] : options.sketches) {
    const ColumnRef column = ColumnFor(schema, text, true);
    const size_t key = std::ranges::find(definition.keys, column.term, &ColumnRef::term) - definition.keys.begin();
    if (key == definition.keys.size()) definition.keys.push_back(column);
    definition.arrangement.sketches.resize(definition.keys.size());
    definition.arrangement.sketches[key] |= 1U << Choice("sketch", sketch.empty() ? " " : sketch, kSketchNames);
  }
}

void DefinePartitions(const Workspace& work, const Snapshot& snapshot, Definition& definition) {
  const std::set<int> sources = snapshot.PartitionSources();
  for (const Field& column : snapshot.schema().columns) {
    if (sources.contains(column.id)) definition.partition_columns.push_back({column.id, column.name});
  }
  const Predicate predicate = work.engine.ParseCondition(definition.partitions, snapshot.schema().columns).all;
  if (!predicate.empty() && std::ranges::all_of(predicate, [&](const auto& one) {
        return one.first.is_column() && sources.contains(one.first.id);
      })) {
    return;
  }
  const std::string remedy =
      definition.partition_columns.empty()
          ? "The table is not partitioned, so leave it out."
          : Concat("Compare only ", Join(NamesOf(definition.partition_columns, nullptr), ", "), " with constants.");
  Fail(ErrorKind::kUsage, "The condition ", Quote(definition.partitions), " does not select partitions. ", remedy);
}

}  // namespace

void CheckOptions(const CreateOptions& options) {
  CheckName(options.name);
  ArrangementOf(options);
  if (options.if_not_exists && options.replace) {
    Fail(ErrorKind::kUsage, "Give either if_not_exists or replace, not both.");
  }
}

Definition Define(const Workspace& work, const CreateOptions& options, const Snapshot& snapshot) {
  const SnapshotInfo& info = snapshot.info();
  Definition definition{.name = options.name,
                        .table_id = info.table_id,
                        .source = info.root,
                        .format = info.format,
                        .partitions = options.partitions,
                        .reader_options = options.reader_options,
                        .arrangement = ArrangementOf(options)};
  DefineSketches(options, snapshot.schema(), definition);
  std::set<Term> used;
  const auto add = [&](const std::string& text, bool is_key) {
    ColumnRef column = ColumnFor(snapshot.schema(), text, is_key);
    if (!used.insert(column.term).second) {
      Fail(ErrorKind::kUsage, "The column ", Quote(column.name),
           " is named twice. Name it once: a key is served without being included.");
    }
    (is_key ? definition.keys : definition.include).push_back(std::move(column));
  };
  for (const std::string& key : options.keys) add(key, true);
  for (const std::string& included : options.include) add(included, false);
  if (!definition.partitions.empty()) DefinePartitions(work, snapshot, definition);
  return definition;
}

}  // namespace lakedex
