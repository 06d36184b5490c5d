#pragma once

#include <atomic>

#include "duckdb/base/database.h"
#include "duckdb/stores/stores.h"
#include "maintenance/engine.h"

namespace lakedex::duck {

// The core's engine and I/O on one DuckDB connection.
class DuckEngine : public Engine {
 public:
  // A query can do without its home, and an operation cannot.
  enum class Task : uint8_t { kQuery, kOperation };

  explicit DuckEngine(ClientContext& context, Task task = Task::kQuery);
  DuckEngine(const DuckEngine&) = delete;
  DuckEngine& operator=(const DuckEngine&) = delete;
  ~DuckEngine() override = default;

  const Io& io() const { return io_; }
  // From 0 to 100.
  double Progress() const;

  void ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                const RowVisitor& visit) override;
  void ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                  const std::function<void(std::string_view json)>& visit) override;
  std::vector<ColumnChunks> ChunksOf(const DataFile& file, const std::vector<Field>& columns) override;
  void ReadRowsAt(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                  const Bitmap& positions, const RowVisitor& visit) override;
  FileDescription Describe(const DataFile& file) override;
  Field CommonType(const Field& left, const Field& right) override;
  std::vector<Field> DetectTogether(const std::vector<const DataFile*>& files) override;
  std::string CastOf(const Field& stored, const Field& column, FileFormat format, bool is_sampled) override;
  void Warn(const std::string& cause, const std::string& message) override;
  void CheckInterrupt() override;
  size_t threads() override;
  std::string time_zone() override;
  int64_t InstantOf(int64_t local_time) override;
  int64_t LocalTimeOf(int64_t instant) override;
  bool may_wait() override { return task_ == Task::kOperation; }
  bool NamesDuckLakeTable(const std::string& source) override;
  std::optional<CatalogTable> FindInCatalog(const std::string& source) override;
  std::vector<std::string> TablesBeside(const std::string& source) override;

  bool WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) override;
  std::vector<Digest> Digests(const Io& io, const EntrySource& source) override;
  std::unique_ptr<Exchange> Scatter(const Io& io, const EntrySource& source, size_t partitions) override;
  Condition ParseCondition(const std::string& sql, const std::vector<Field>& columns) override;
  PlanOptions plan_options() override;
  bool guesses_versions() override;
  void ExpectRows(uint64_t rows) override { expected_rows_ += rows; }
  void FinishRows(uint64_t rows) override { steps_ += 2 * rows; }
  std::string Show(const Scalar& value, const Field& column) override;
  std::string NoticeOfTypes(const Definition& definition) override;

 private:
  void ReadChunks(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                  const std::function<void(DataChunk&)>& visit);

  ClientContext& context_;
  Task task_;
  db::shared_ptr<Database> database_;
  Stores store_;
  Io io_;
  std::atomic<uint64_t> expected_rows_ = 0;
  // Each entry counts twice: when it is read, and when it is written or compared.
  std::atomic<uint64_t> steps_ = 0;
};

}  // namespace lakedex::duck
