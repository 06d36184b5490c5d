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

ColumnRef KeyFor(const Schema& schema, const std::string& text) {
  const Field column = ParseTerm(schema, text);
  return {column.term(), column.name};
}

ColumnRef IncludedFor(const Schema& schema, const std::string& text) {
  const Field column = ParseTerm(schema, text);
  if (!column.term().is_field()) {
    Fail(ErrorKind::kUnsupported, "The expression ", Quote(column.name),
         " is supported only as a key. Include the column that it reads.");
  }
  if (!IsStorable(column)) {
    Fail(ErrorKind::kUnsupported, "The column ", Quote(column.name), " has the type ", column.TypeName(),
         ", which is not supported in an index. Leave it out: queries will fetch it from the table.");
  }
  return {column.term(), column.name};
}

void CheckKeys(const Definition& definition, const Schema& schema) {
  for (size_t key = 0; key < definition.keys.size(); ++key) {
    const Field column = schema.Resolve(definition.keys[key].term).value();
    if (const char* rule = definition.kind->Refusal(key, column))
      Fail(ErrorKind::kUsage, "The column ", Quote(column.name), " is a ", column.TypeName(), ", and ", rule, ".");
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
  DefineKind(options.kind, [](const std::string& /*column*/) { return 0; });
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
                        .reader_options = options.reader_options};
  definition.NoteFolderOf(snapshot);
  definition.kind = DefineKind(options.kind, [&](const std::string& text) {
    const ColumnRef column = KeyFor(snapshot.schema(), text);
    const size_t key = std::ranges::find(definition.keys, column.term, &ColumnRef::term) - definition.keys.begin();
    if (key == definition.keys.size()) definition.keys.push_back(column);
    return key;
  });
  std::set<Term> used;
  const auto add = [&](const std::string& text, bool is_key) {
    ColumnRef column = (is_key ? KeyFor : IncludedFor)(snapshot.schema(), text);
    if (!used.insert(column.term).second) {
      Fail(ErrorKind::kUsage, "The column ", Quote(column.name),
           " is named twice. Name it once: a key is served without being included.");
    }
    (is_key ? definition.keys : definition.include).push_back(std::move(column));
  };
  if (definition.keys.empty()) {
    for (const std::string& key : options.kind.keys) add(key, true);
  }
  CheckKeys(definition, snapshot.schema());
  for (const std::string& included : options.kind.include) add(included, false);
  if (!definition.partitions.empty()) DefinePartitions(work, snapshot, definition);
  return definition;
}

Definition DefineImagined(const Workspace& work, const CreateOptions& options) {
  CheckOptions(options);
  if (!options.partitions.empty()) {
    Fail(ErrorKind::kUnsupported, "what_if cannot estimate an index of some partitions. Leave `partitions` out.");
  }
  return Define(work, options, *OpenTable(work.io, {options.source, options.format, options.reader_options}));
}

}  // namespace lakedex
