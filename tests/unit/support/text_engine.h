#pragma once

#include "maintenance/engine.h"

namespace lakedex::testing {

using TextRows = std::vector<std::vector<Scalar>>;

// Lines of values with tabs between them. What looks like an integer is one.
TextRows ParseRows(std::string_view text);

// A value for each primitive column.
using Entry = std::vector<int64_t>;
void ForEachEntry(const Io& io, const Run& run, const std::function<void(const Entry&)>& visit);

// An engine on one thread, for indexes of integer columns. It reads a Parquet file from the text beside it.
class TextEngine : public Engine {
 public:
  explicit TextEngine(Store& store) : store_(store) {}

  void ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                const RowVisitor& visit) override;
  void ReadAsJson(const DataFile& /*file*/, const std::vector<Field>& /*columns*/,
                  const std::function<void(std::string_view)>& /*visit*/) override {
    OnlyIceberg();
  }
  FileDescription Describe(const DataFile& /*file*/) override { OnlyIceberg(); }
  Field CommonType(const Field& /*left*/, const Field& /*right*/) override { OnlyIceberg(); }
  void Warn(const std::string& /*cause*/, const std::string& message) override { warnings.push_back(message); }
  void CheckInterrupt() override {}
  size_t threads() override { return 1; }

  bool WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) override;
  std::vector<Digest> Digests(const Io& io, const EntrySource& source) override;
  std::unique_ptr<Exchange> Scatter(const Io& io, const EntrySource& source, size_t partitions) override;
  Condition ParseCondition(const std::string& sql, const std::vector<Field>& columns) override;
  void ExpectRows(uint64_t /*rows*/) override {}
  std::string Show(const Scalar& /*value*/, const Field& /*column*/) override { return "?"; }

  std::vector<std::string> warnings;

 private:
  [[noreturn]] static void OnlyIceberg() { Fail(ErrorKind::kUnsupported, "This engine reads only Iceberg tables."); }
  std::vector<Entry> EntriesOf(const Io& io, const EntrySource& source);

  Store& store_;
};

}  // namespace lakedex::testing
