#include "jni/engine.h"

#include "jni/entries.h"
#include "jni/wire.h"

namespace lakedex::jni {

std::string JvmEngine::Describe(const Io& io, const EntrySource& source) const {
  std::string out;
  uint64_t rows = 0;
  for (const RunFile& one : source.files) rows += one.file.rows;
  PutVarint(out, rows);
  PutList(out, source.layout.table_columns(), PutColumn);
  PutFlag(out, !source.runs.empty());
  if (!source.runs.empty()) {
    PutOldEntries(out, io, source);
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

bool JvmEngine::WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) {
  std::string arguments = Describe(io, source);
  PutLayout(arguments, source.layout);
  PutVarint(arguments, source.layout.order().buckets());
  PutString(arguments, run.elsewhere().stem_path);
  const std::string answer = jvm_.Ask("write_sorted", arguments);
  for (ByteReader in(answer); !in.done();) {
    const uint64_t number = in.Varint();
    const Section file{0, in.Varint(), in.Fixed<uint32_t>()};
    run.AdoptLeaf(number, file, LeafDirectory::Decode(in.String(), source.layout));
    if (in.Varint() != 0) run.NoteAncient();
  }
  // The readers do not tell whether they needed the name mapping.
  return source.runs.empty() && source.on_missing == MissingColumnPolicy::kFill;
}

std::vector<Digest> JvmEngine::Digests(const Io& io, const EntrySource& source) {
  std::vector<Digest> digests(source.files.size());
  const std::string answer = jvm_.Ask("digests", Describe(io, source));
  for (ByteReader in(answer); !in.done();) {
    Digest& digest = digests.at(in.Varint());
    digest.rows += in.Varint();
    digest.hash_sum += in.Fixed<uint64_t>();
  }
  return digests;
}

std::optional<std::string> JvmEngine::RunOnWorkers(const Io& io, std::string_view task, const EntrySource& source,
                                                   std::string_view parameters) {
  return jvm_.Ask(task, Concat(Describe(io, source), parameters));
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
