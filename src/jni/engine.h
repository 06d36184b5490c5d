#pragma once

#include "jni/jvm.h"
#include "maintenance/engine.h"

namespace lakedex::jni {

// Has the driver read small files, and start Spark jobs for all work on a table's rows.
class JvmEngine : public Engine {
 public:
  // The reader option of CSV and JSON files that holds Spark's schema and options.
  static constexpr const char* kSparkOption = "spark";

  JvmEngine(const Jvm& jvm, size_t executor_cores, uint64_t driver_pages, std::string calendar)
      : jvm_(jvm), executor_cores_(executor_cores), driver_pages_(driver_pages), calendar_(std::move(calendar)) {}

  // A data file does not say which table format's rules read it. `format` is asked once a job needs to know.
  void ReadTablesAs(std::function<std::string(const DataFile&)> format) { format_ = std::move(format); }

  void ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                const RowVisitor& visit) override;
  void ReadRowsAt(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                  const Bitmap& positions, const RowVisitor& visit) override;
  void ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                  const std::function<void(std::string_view json)>& visit) override;
  FileDescription Describe(const DataFile& file) override;
  // Only for the size of one nested column, which the advisor cannot sample. Planning a query reads no footers here.
  std::vector<ColumnChunks> ChunksOf(const DataFile& file, const std::vector<Field>& columns) override;
  Field CommonType(const Field& left, const Field& right) override;
  void Warn(const std::string& cause, const std::string& message) override;
  void CheckInterrupt() override { jvm_.Ask("check_interrupt"); }
  size_t threads() override;
  std::string Spell(const Remedy& remedy) override;
  std::string calendar() override { return calendar_; }
  std::string time_zone() override;
  int64_t InstantOf(int64_t local_time) override { return ConvertTime("instant_of", local_time); }
  int64_t LocalTimeOf(int64_t instant) override { return ConvertTime("local_time_of", instant); }
  bool has_local_delta_partitions() override { return true; }
  std::optional<CatalogTable> FindInCatalog(const std::string& source) override;

  bool WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) override;
  std::vector<Digest> Digests(const Io& io, const EntrySource& source) override;
  std::optional<std::string> RunOnWorkers(const Io& io, std::string_view task, const EntrySource& source,
                                          std::string_view parameters) override;
  std::vector<std::optional<PackedMap>> MapPages(const Io& io, std::span<const DataFile> files,
                                                 bool walks_remote) override;
  std::optional<std::vector<std::string>> CheckOnWorkers(std::span<const LeafCheck> leaves) override;
  std::unique_ptr<Exchange> Scatter(const Io& io, const EntrySource& source, size_t partitions) override;
  size_t files_at_once() override { return 4 * executor_cores_; }
  void ScanRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                const RowVisitor& visit) override;
  Condition ParseCondition(const std::string& sql, const std::vector<Field>& columns) override;
  void ExpectRows(uint64_t /*rows*/) override {}
  std::string Show(const Scalar& value, const Field& column) override;

  size_t executor_cores() const { return executor_cores_; }

 private:
  // Asks for a cursor, and lets `visit` take one item at a time from its batches.
  void Drain(std::string_view name, const std::string& arguments, const std::function<void(ByteReader&)>& visit) const;
  // Has each of `tasks` run one of the core's commands, on `common` and a list of some of the items. Gives their
  // answers in order, or nothing if an executor lacks the library. `path` is one of the files that they read.
  std::optional<std::string> Spread(std::string_view command, std::string_view path, std::string_view common,
                                    const std::vector<std::string>& items, size_t tasks) const;
  int64_t ConvertTime(std::string_view question, int64_t micros) const;
  // As the Scala class EntrySource reads them.
  void PutFiles(std::string& out, std::span<const RunFile> files) const;
  std::string Describe(const EntrySource& source) const;

  const Jvm& jvm_;
  size_t executor_cores_;
  // The driver leaves work on more index pages than this to the executors.
  uint64_t driver_pages_;
  std::string calendar_;
  std::function<std::string(const DataFile&)> format_;
};

}  // namespace lakedex::jni
