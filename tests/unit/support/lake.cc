#include "support/lake.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "planner/planner.h"
#include "storage/local_store.h"
#include "table/open.h"

namespace lakedex::testing {
namespace {

void Add(Rows& rows, const Scalar& id, const Scalar& amount) {
  rows.emplace_back(static_cast<int64_t>(id.integer()), static_cast<int64_t>(amount.integer()));
}

void ReadIndex(const Io& io, const IndexScan& scan, Rows& rows) {
  EntrySelector selector(io, scan);
  for (const BlockScan& block : scan.blocks) {
    for (const uint32_t row : selector.Select(block)) {
      BlockDecoder& decoder = selector.decoder();
      Add(rows, decoder.ScalarAt(0, row), decoder.ScalarAt(decoder.layout().FirstPrimitive(1), row));
    }
  }
}

void ReadFile(const Io& io, const Snapshot& snapshot, const DataFile& file, Rows& rows) {
  const FileDeletes deletes = snapshot.DeletesOf(io, file);
  io.host.ReadRows(file, snapshot.schema().columns, MissingColumnPolicy::kFill,
                   [&](uint64_t position, std::span<const Scalar> row) {
                     std::string id;
                     EncodeRow(row.first(1), id);
                     const auto removes = [&](const auto& set) { return set->Removes(id, file.sequence); };
                     if (deletes.positions && deletes.positions->Contains(position)) return;
                     if (std::ranges::none_of(deletes.equality, removes)) Add(rows, row[0], row[1]);
                   });
}

}  // namespace

Lake::Lake() {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(Root())) {
    if (entry.is_regular_file()) store.PutIfAbsent(entry.path(), LocalStore().Read(entry.path()));
  }
  MoveTo("first");
}

std::string Lake::Root() {
  const char* root = std::getenv("LAKEDEX_UNIT_TABLE");
  if (root == nullptr) Fail(ErrorKind::kUsage, "LAKEDEX_UNIT_TABLE is not set. Run `make unit`.");
  return std::filesystem::canonical(root);
}

void Lake::MoveTo(const std::string& name) {
  stage = name;
  const std::string hint = Root() + "/metadata/version-hint.text";
  store.Remove(hint);
  store.PutIfAbsent(hint, store.Read(Concat(Root(), "/", stage, ".version")));
}

void Lake::RemoveDroppedFile() {
  store.Remove(Root() + "/" + store.Read(Root() + "/dropped.name"));
}

Rows Lake::Expected() {
  Rows rows;
  for (const auto& row : ParseRows(store.Read(Concat(Root(), "/", stage, ".expected")))) Add(rows, row[0], row[1]);
  std::ranges::sort(rows);
  return rows;
}

std::vector<std::string> Lake::HomeFiles() const {
  std::vector<std::string> paths;
  for (const auto& [path, file] : store.files) {
    if (path.starts_with(Concat(kHome, "/"))) paths.push_back(path);
  }
  return paths;
}

Process::Process(Lake& lake)
    : store(lake.store),
      engine(store),
      work{{store, cache, engine, known_damage}, engine, Home(std::string(Lake::kHome))} {}

Outcome Process::Create(bool replace) const {
  return lakedex::Create(
      work, {.name = "i", .source = Lake::Root(), .kind = {.keys = {"id"}, .include = {"amount"}}, .replace = replace});
}

Answer QueryIn(const Workspace& work) {
  const auto snapshot = OpenTable(work.io, {Lake::Root()});
  const std::vector<Field>& columns = snapshot->schema().columns;
  auto request = std::make_shared<ScanRequest>(ScanRequest{.columns = {&columns.front(), &columns.back()}});
  request->predicate[columns.front().id] = ValueSet::Above(Scalar::Integer(0), true);
  const ScanPlan plan = PlanScan(work.io, work.home, snapshot, request, {});
  Answer answer{.used_index = plan.index != nullptr, .data_files = plan.files.size()};
  if (plan.index) ReadIndex(work.io, *plan.index, answer.rows);
  for (const FileScan& scan : plan.files) ReadFile(work.io, *snapshot, *scan.file, answer.rows);
  std::ranges::sort(answer.rows);
  return answer;
}

}  // namespace lakedex::testing
