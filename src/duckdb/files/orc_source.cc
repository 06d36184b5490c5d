#include <algorithm>
#include <array>
#include <atomic>

#include "duckdb/files/orc_reader.h"
#include "duckdb/files/orc_times.h"
#include "duckdb/files/row_source.h"

namespace lakedex::duck {
namespace {

std::atomic<OrcReader>& LentOrcReader() {
  static std::atomic<OrcReader> reader = nullptr;
  return reader;
}

void CopyIds(const ArrowSchema& schema, db::MultiFileColumnDefinition& column) {
  if (const auto id = ParseInteger(db::ArrowSchemaMetadata(schema.metadata).GetOption("iceberg.id"))) {
    column.identifier = Value::INTEGER(static_cast<int32_t>(*id));
  }
  for (size_t i = 0; i < column.children.size(); ++i) CopyIds(*schema.children[i], column.children[i]);
}

class OrcSource : public RowSource {
 public:
  OrcSource(ClientContext& context, Store& store, const DataFile& file)
      : context_(context), store_(store), path_(file.path) {
    // Some writers record a wrong size.
    const auto info = store.Stat(path_);
    if (!info) Fail(ErrorKind::kStorage, "Cannot read ", Quote(path_), ": it is missing.");
    size_ = info->size;
    db::ArrowSchemaWrapper schema;
    stripes_ = Ask(-1, schema, nullptr);
    if (auto far = HasTimestamp(schema.arrow_schema) ? orc::FarTimes::Find(store, path_, size_) : nullptr) {
      size_ = far->size();
      times_.emplace(context, std::move(far), schema.arrow_schema).RestoreTypes(schema.arrow_schema);
    }
    db::ArrowTableSchema table;
    db::ArrowTableFunction::PopulateArrowTableSchema(context, table, schema.arrow_schema);
    for (size_t i = 0; i < table.GetNames().size(); ++i) {
      CopyIds(*schema.arrow_schema.children[i],
              columns_.emplace_back(FileColumnOf(table.GetNames()[i], table.GetTypes()[i])));
    }
    if (columns_.empty()) Fail(ErrorKind::kCorrupt, "it has no column");
  }

  bool Next(const std::vector<idx_t>& wanted, DataChunk& chunk) override {
    selected_.assign(wanted.begin(), wanted.end());
    if (selected_.empty()) selected_ = {0};
    std::ranges::sort(selected_);
    while (RowsLeft() == 0) {
      if (next_stripe_ == stripes_) return false;
      ReadStripe();
    }
    DataChunk decoded;
    decoded.Initialize(context_, stripe_schema_->GetTypes());
    SetRows(decoded, std::min<idx_t>(RowsLeft(), STANDARD_VECTOR_SIZE));
    db::ArrowTableFunction::ArrowToDuckDB(*stripe_, stripe_schema_->GetColumns(), decoded);
    stripe_->chunk_offset += decoded.size();
    for (size_t i = 0; i < wanted.size(); ++i) {
      chunk.data[i].Reference(
          decoded.data[std::ranges::lower_bound(selected_, static_cast<int64_t>(wanted[i])) - selected_.begin()]);
    }
    SetRows(chunk, decoded.size());
    return true;
  }

 private:
  idx_t RowsLeft() const { return stripe_ ? stripe_->chunk->arrow_array.length - stripe_->chunk_offset : 0; }

  void ReadStripe() {
    db::ArrowSchemaWrapper schema;
    auto rows = db::make_uniq<db::ArrowArrayWrapper>();
    const int64_t stripe = next_stripe_++;
    Ask(stripe, schema, &rows->arrow_array);
    if (times_) times_->Restore(stripe, selected_, schema.arrow_schema, rows->arrow_array);
    stripe_schema_ = std::make_unique<db::ArrowTableSchema>();
    db::ArrowTableFunction::PopulateArrowTableSchema(context_, *stripe_schema_, schema.arrow_schema);
    stripe_ = std::make_unique<db::ArrowScanLocalState>(std::move(rows), context_);
  }

  static int ReadBytes(void* file, uint64_t offset, uint64_t size, char* bytes) {
    auto& source = *static_cast<OrcSource*>(file);
    try {
      const auto& times = source.times_;
      (times ? times->file().Read(offset, size) : source.store_.ReadRange(source.path_, offset, size))
          .copy(bytes, size);
      return 0;
    } catch (...) {
      source.read_failure_ = std::current_exception();
      return 1;
    }
  }

  int64_t Ask(int64_t stripe, db::ArrowSchemaWrapper& schema, ArrowArray* rows) {
    std::array<char, 512> error{};
    OrcRequest request{
        this, size_,        ReadBytes,       stripe, selected_.data(), std::ssize(selected_), &schema.arrow_schema,
        rows, error.data(), error.size() - 1};
    const OrcReader reader = LentOrcReader();
    if (reader == nullptr) {
      Fail(ErrorKind::kUnsupported, Quote(path_), " is an ORC file, which lakedex reads only on Spark and in Python. ",
           "There, run pip install 'lakedex[orc]', and load it with lakedex.connect() or lakedex.load().");
    }
    const int64_t stripes = reader(&request);
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (stripes == kOrcUnavailable) {
      Fail(ErrorKind::kUnsupported, Quote(path_), " is an ORC file, and reading ORC needs pyarrow. Run pip install ",
           "'lakedex[orc]'.");
    }
    if (stripes < 0) Fail(ErrorKind::kCorrupt, error.data());
    return stripes;
  }

  ClientContext& context_;
  Store& store_;
  std::string path_;
  uint64_t size_ = 0;
  std::optional<OrcTimes> times_;
  std::exception_ptr read_failure_;
  int64_t stripes_ = 0;
  int64_t next_stripe_ = 0;
  std::vector<int64_t> selected_;
  std::unique_ptr<db::ArrowTableSchema> stripe_schema_;
  std::unique_ptr<db::ArrowScanLocalState> stripe_;
};

}  // namespace

void SetOrcReader(OrcReader reader) {
  LentOrcReader() = reader;
}

std::unique_ptr<RowSource> OpenOrc(ClientContext& context, Store& store, const DataFile& file) {
  return std::make_unique<OrcSource>(context, store, file);
}

}  // namespace lakedex::duck
