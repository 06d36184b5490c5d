#include "duckdb/engine/engine.h"

#include <ranges>

#include "common/parallel.h"
#include "duckdb/base/predicates.h"
#include "duckdb/base/rows.h"
#include "duckdb/base/settings.h"
#include "duckdb/base/time_zone.h"
#include "duckdb/base/values.h"
#include "duckdb/catalog/catalog_tables.h"
#include "duckdb/catalog/lent_catalogs.h"
#include "duckdb/entries/entry_reader.h"
#include "duckdb/entries/exchange.h"
#include "duckdb/entries/write_sorted.h"
#include "duckdb/files/casts.h"
#include "duckdb/files/column_chunks.h"
#include "duckdb/files/describe.h"
#include "maintenance/lookup.h"

namespace lakedex::duck {
namespace {

void VisitRows(DataChunk& chunk, const std::function<void(std::span<const Scalar>)>& visit) {
  std::vector<Scalar> row(chunk.ColumnCount());
  std::deque<ScalarReader> readers;
  for (Vector& vector : chunk.data) readers.emplace_back(vector, chunk.size());
  for (idx_t at = 0; at < chunk.size(); ++at) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = readers[i].At(at);
    visit(row);
  }
}

}  // namespace

DuckEngine::DuckEngine(ClientContext& context, Task task)
    : context_(context),
      task_(task),
      database_(Database::Of(context)),
      store_(context, *database_, task == Task::kQuery ? HomeOf(context).path() : ""),
      io_{store_, database_->cache, *this, database_->known_damage} {}

double DuckEngine::Progress() const {
  const auto expected = static_cast<double>(expected_rows_);
  return expected == 0 ? 0 : std::min(100.0, 50 * static_cast<double>(steps_) / expected);
}

void DuckEngine::ReadChunks(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                            const std::function<void(DataChunk&)>& visit) {
  const std::vector<Output> outputs = OutputsOf(columns);
  FileTasks tasks(store_, outputs, on_missing,
                  [&](size_t /*file*/) { return FileRead{std::make_shared<DataFile>(file)}; });
  tasks.reads_once = true;
  tasks.AddWhole();
  FileCursor cursor(context_, tasks);
  DataChunk chunk;
  chunk.Initialize(context_, TypesOf(outputs));
  for (cursor.Open(0); cursor.Next(chunk);) visit(chunk);
}

void DuckEngine::ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                          const RowVisitor& visit) {
  uint64_t position = 0;
  ReadChunks(file, columns, on_missing,
             [&](DataChunk& chunk) { VisitRows(chunk, [&](std::span<const Scalar> row) { visit(position++, row); }); });
}

void DuckEngine::ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                            const std::function<void(std::string_view json)>& visit) {
  ReadChunks(file, columns, MissingColumnPolicy::kFill, [&](DataChunk& chunk) {
    for (idx_t row = 0; row < chunk.size(); ++row) {
      std::string json = "{";
      for (size_t i = 0; i < columns.size(); ++i) {
        json += Concat(i == 0 ? "" : ",", JsonString(columns[i].name), ":");
        AppendJson(chunk.GetValue(i, row), json);
      }
      visit(json + "}");
    }
  });
}

std::vector<ColumnChunks> DuckEngine::ChunksOf(const DataFile& file, const std::vector<Field>& columns) {
  return ReadColumnChunks(context_, store_, file, columns);
}

void DuckEngine::ReadRowsAt(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                            const Bitmap& positions, const RowVisitor& visit) {
  std::vector<Output> outputs = OutputsOf(columns);
  outputs.push_back({Output::Kind::kPosition, LogicalType::BIGINT});
  FileTasks tasks(store_, outputs, on_missing, [&](size_t /*file*/) {
    return FileRead{std::make_shared<DataFile>(file), {}, std::make_shared<Bitmap>(positions)};
  });
  tasks.AddWhole();
  FileCursor cursor(context_, tasks);
  DataChunk chunk;
  chunk.Initialize(context_, TypesOf(outputs));
  cursor.Open(0);
  for (uint64_t left = positions.size(); left > 0 && cursor.Next(chunk); left -= chunk.size()) {
    VisitRows(chunk, [&](std::span<const Scalar> row) {
      visit(static_cast<uint64_t>(row.back().integer()), row.first(columns.size()));
    });
  }
}

FileDescription DuckEngine::Describe(const DataFile& file) {
  return DescribeFile(context_, store_, file);
}

Field DuckEngine::CommonType(const Field& left, const Field& right) {
  return FieldOf(left.name, WiderType(TypeOf(left), TypeOf(right)));
}

std::vector<Field> DuckEngine::DetectTogether(const std::vector<const DataFile*>& files) {
  return files.front()->format == FileFormat::kJson ? DetectJsonTogether(context_, files) : std::vector<Field>();
}

std::string DuckEngine::CastOf(const Field& stored, const Field& column, FileFormat format, bool is_sampled) {
  return duck::CastOf(time_zone(), stored, column, format, is_sampled);
}

void DuckEngine::Warn(const std::string& cause, const std::string& message) {
  database_->WarnOnce(*context_.db, cause, message);
}

void DuckEngine::CheckInterrupt() {
  if (IsInterrupted(context_)) Fail(ErrorKind::kInterrupted, "Interrupted.");
}

size_t DuckEngine::threads() {
  return db::TaskScheduler::GetScheduler(context_).NumberOfThreads();
}

std::string DuckEngine::time_zone() {
  return TimeZoneOf(context_);
}

int64_t DuckEngine::InstantOf(int64_t local_time) {
  return InstantIn(context_, local_time);
}

int64_t DuckEngine::LocalTimeOf(int64_t instant) {
  return LocalTimeIn(context_, instant);
}

PlanOptions DuckEngine::plan_options() {
  return PlanOptionsOf(context_);
}

bool DuckEngine::guesses_versions() {
  return GuessesVersions(context_);
}

bool DuckEngine::NamesDuckLakeTable(const std::string& source) {
  return IsInDuckLake(context_, source);
}

std::optional<CatalogTable> DuckEngine::FindInCatalog(const std::string& source) {
  std::optional<CatalogTable> found;
  if (auto table = FindCatalogTable(context_, source)) {
    AcceptVendedCredentials(context_, *table);
    found = CatalogTable{QualifiedNameOf(*table), MetadataLocationOf(context_, *table)};
  } else {
    found = FindInLentCatalog(context_, source);
  }
  if (found) store_.RenewThrough(source);
  return found;
}

std::vector<std::string> DuckEngine::TablesBeside(const std::string& source) {
  return duck::TablesBeside(context_, source);
}

bool DuckEngine::WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) {
  return WriteSortedEntries(context_, io, source, run, steps_);
}

std::unique_ptr<Exchange> DuckEngine::Scatter(const Io& io, const EntrySource& source, size_t partitions) {
  return ScatterOnThreads(context_, io, source, partitions, steps_);
}

// A bound that was cut short may be no text, and no UUID.
std::string DuckEngine::Show(const Scalar& value, const Field& column) {
  constexpr size_t kLongestLabel = 40;
  if (column.kind == TypeKind::kString) return Quote(TextValue(value.bytes().substr(0, kLongestLabel)).ToString());
  return column.Holds(value) ? ValueOf(value, column).ToString() : "?";
}

// A number with a decimal comma is silently text, so the user must see what the reader made of the files.
std::string DuckEngine::NoticeOfTypes(const Definition& definition) {
  constexpr size_t kMostShown = 50;
  if (definition.format != "csv" && definition.format != "json") return "";
  const auto table = OpenTableOf(io_, definition);
  const std::vector<Field>& columns = table->schema().columns;
  std::vector<std::string> shown;
  for (const Field& column : columns | std::views::take(kMostShown)) {
    shown.push_back(Concat(SqlName(column.name), " ", TypeOf(column).ToString()));
  }
  if (columns.size() > kMostShown) shown.push_back(Concat("and ", columns.size() - kMostShown, " more"));
  return Concat(" The columns were read as: ", Join(shown, ", "),
                ". If a type is wrong, create the index again with the option ",
                definition.format == "csv" ? "types, decimal_separator, thousands, nullstr" : "columns",
                ", dateformat or timestampformat.");
}

std::vector<Digest> DuckEngine::Digests(const Io& io, const EntrySource& source) {
  EntryReader reader(context_, io, source);
  std::vector<Digest> digests(source.files.size());
  std::mutex mutex;
  ParallelFor(threads(), std::min(threads(), reader.task_count()), [&](size_t /*thread*/) {
    reader.Drain([&](DataChunk& entries) {
      Vector hashes(LogicalType::HASH);
      db::VectorOperations::Hash(entries.data.front(), hashes, entries.size());
      for (idx_t i = 1; i + 1 < entries.ColumnCount(); ++i)
        db::VectorOperations::CombineHash(hashes, entries.data[i], entries.size());
      hashes.Flatten(entries.size());
      entries.data.back().Flatten(entries.size());
      const auto* pointers = FlatVector::GetData<int64_t>(entries.data.back());
      const std::scoped_lock lock(mutex);
      for (idx_t row = 0; row < entries.size(); ++row) {
        Digest& digest = digests[FileOfPointer(pointers[row])];
        ++digest.rows;
        // The hashes of a row's columns are combined almost linearly, so swapped values could cancel out in a sum.
        digest.hash_sum += db::MurmurHash64(FlatVector::GetData<db::hash_t>(hashes)[row] ^
                                            db::MurmurHash64(PositionOfPointer(pointers[row]) + 1));
      }
      steps_ += entries.size();
    });
  });
  return digests;
}

Condition DuckEngine::ParseCondition(const std::string& sql, const std::vector<Field>& columns) {
  Names names;
  for (const Field& column : columns) names.emplace_back(column.name);
  db::QueryResult::DeduplicateColumns(names);
  try {
    auto parsed = ParseExpressions(context_, sql);
    if (parsed.size() != 1) throw db::ParserException("it must be one condition");
    const auto binder = db::Binder::CreateBinder(context_);
    binder->bind_context.AddGenericBinding(binder->GenerateTableIndex(), "partition", names,
                                           TypesOf(OutputsOf(columns)));
    const auto condition = db::WhereBinder(*binder, context_).Bind(parsed.front());
    const Schema schema{columns};
    const TermReader terms(
        schema, [&](const ColumnReference& reference) { return columns.at(reference.binding.column_index); });
    return PredicateReader(context_, terms).Read(*condition);
  } catch (const db::Exception& exception) {
    Fail(ErrorKind::kUsage, "The condition ", Quote(sql), " is not valid: ", db::ErrorData(exception).RawMessage());
  }
}

}  // namespace lakedex::duck
