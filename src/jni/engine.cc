#include "jni/engine.h"

#include "jni/entries.h"
#include "jni/wire.h"
#include "maintenance/build.h"
#include "maintenance/merge_plan.h"

namespace lakedex::jni {
namespace {

void PutMergeTask(std::string& out, const MergeTask& task) {
  for (const Key key : {task.from, task.to})
    PutList(out, key, [](std::string& to, const Scalar& value) { value.Encode(to); });
  PutList(out, task.leaves, [](std::string& to, const MergeTask::Leaves& leaves) {
    for (const size_t number : {leaves.run, leaves.first, leaves.count}) PutVarint(to, number);
  });
}

}  // namespace

std::string JvmEngine::Describe(const EntrySource& source) const {
  std::string out;
  PutVarint(out, TotalsOf(source.files).rows);
  PutList(out, source.layout.table_columns(), PutColumn);
  PutFlag(out, !source.runs.empty());
  if (!source.runs.empty()) {
    PutOldEntries(out, source);
    return out;
  }
  PutFiles(out, source.files);
  return out;
}

void JvmEngine::PutFiles(std::string& out, std::span<const RunFile> files) const {
  PutString(out, format_(files.front().file));
  const auto& access = files.front().file.access;
  PutString(out, access && access->options.contains(kSparkOption) ? access->options.at(kSparkOption) : "");
  PutVarint(out, files.size());
  for (size_t number = 0; number < files.size(); ++number) {
    const auto& [file, omission] = files[number];
    const Bitmap omitted = omission ? omission->All() : Bitmap();
    PutDataFile(out, file, number, &omitted);
  }
}

void JvmEngine::ReadRowsAt(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy /*on_missing*/,
                           const Bitmap& positions, const RowVisitor& visit) {
  std::string arguments;
  PutString(arguments, positions.Serialize());
  PutVarint(arguments, file.rows);
  PutList(arguments, columns, PutColumn);
  PutFlag(arguments, false);
  PutFiles(arguments, std::vector{RunFile{file}});
  const std::string answer = jvm_.Ask("sample", arguments);
  std::vector<Scalar> row(columns.size());
  for (ByteReader in(answer); !in.done();) {
    for (Scalar& value : row) value = Scalar::Decode(in);
    visit(in.Varint(), row);
  }
}

// Spark's job takes no positions to mean all.
void JvmEngine::ScanRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                         const RowVisitor& visit) {
  ReadRowsAt(file, columns, on_missing, Bitmap(), visit);
}

bool JvmEngine::WriteSorted(const Io& /*io*/, const EntrySource& source, RunWriter& run) {
  constexpr uint64_t kFewestRowsPerTask = 100'000;
  constexpr uint64_t kUsualRowsPerTask = 2'000'000;
  // The driver keeps a record of each.
  constexpr uint64_t kMostTasks = 10'000;
  const uint64_t rows = TotalsOf(source.files).rows;
  std::string arguments = Describe(source);
  PutLayout(arguments, source.layout);
  PutVarint(arguments, source.layout.order().buckets());
  PutString(arguments, run.elsewhere().stem_path);
  // The directories of a large run would not fit on the driver.
  const bool own_directories = rows / kBlockRows * source.layout.primitives().size() >= driver_pages_;
  PutFlag(arguments, own_directories);
  const uint64_t busy = std::max<uint64_t>(1, std::min(executor_cores_, rows / kFewestRowsPerTask));
  const uint64_t tasks = std::max(busy, std::min((rows / kUsualRowsPerTask) + 1, kMostTasks));
  PutVarint(arguments, tasks);
  PutList(arguments, PlanMerge(source, rows / tasks), PutMergeTask);
  const std::string answer = jvm_.Ask("write_sorted", arguments);
  for (ByteReader in(answer); !in.done();) {
    const uint64_t number = in.Varint();
    const Section file{0, in.Varint(), in.Fixed<uint32_t>()};
    if (ByteReader leaf(in.String()); own_directories) {
      const LeafInfo info{number, leaf.Varint(), leaf.Varint(), file, Section::Decode(leaf)};
      run.AdoptLeaf(info, KeyBounds::Decode(leaf, source.layout.key_count()));
    } else {
      run.AdoptLeaf(number, file, LeafDirectory::Decode(leaf.rest(), source.layout));
    }
    if (in.Varint() != 0) run.NoteAncient();
  }
  // The readers do not tell whether they needed the name mapping.
  return source.runs.empty() && source.on_missing == MissingColumnPolicy::kFill;
}

std::vector<Digest> JvmEngine::Digests(const Io& /*io*/, const EntrySource& source) {
  std::vector<Digest> digests(source.files.size());
  const std::string answer = jvm_.Ask("digests", Describe(source));
  for (ByteReader in(answer); !in.done();) {
    Digest& digest = digests.at(in.Varint());
    digest.rows += in.Varint();
    digest.hash_sum += in.Fixed<uint64_t>();
  }
  return digests;
}

std::optional<std::string> JvmEngine::RunOnWorkers(const Io& /*io*/, std::string_view task, const EntrySource& source,
                                                   std::string_view parameters) {
  return jvm_.Ask(task, Concat(Describe(source), parameters));
}

std::optional<std::string> JvmEngine::Spread(std::string_view command, std::string_view path, std::string_view common,
                                             const std::vector<std::string>& items, size_t tasks) const {
  std::string arguments;
  for (const std::string_view text : {path, command, common}) PutString(arguments, text);
  PutList(arguments, items, PutString);
  PutVarint(arguments, std::min(tasks, items.size()));
  const std::string answer = jvm_.Ask("spread", arguments);
  return answer.at(0) != 0 ? std::optional(answer.substr(1)) : std::nullopt;
}

Condition JvmEngine::ParseCondition(const std::string& sql, const std::vector<Field>& columns) {
  std::string arguments;
  PutString(arguments, sql);
  PutList(arguments, columns, PutField);
  const std::string answer = jvm_.Ask("parse_predicate", arguments);
  ByteReader in(answer);
  return ReadCondition(in, columns);
}

}  // namespace lakedex::jni
