#include "capi/stream.h"

#include <cerrno>
#include <deque>
#include <exception>

#include "capi/exact.h"
#include "capi/failure.h"

namespace lakedex::capi {
namespace {

template <typename Exported>
void Release(Exported* exported) {
  if (exported->release != nullptr) exported->release(exported);
}
using Schema = Owned<ArrowSchema, Release<ArrowSchema>>;
using Batch = Owned<ArrowArray, Release<ArrowArray>>;

void CheckConversion(duckdb_error_data given) {
  const Owned<duckdb_error_data, duckdb_destroy_error_data> error(given);
  if (given != nullptr) throw FailureOfDuckDB(duckdb_error_data_message(given));
}

// A consumer releases each schema that it gets, and may move children out of it. Copies share only the texts.
struct SchemaCopy {
  static ArrowSchema Of(const ArrowSchema& node, const std::shared_ptr<Schema>& original) {
    auto copy = std::make_unique<SchemaCopy>();
    copy->original = original;
    const auto add = [&](const ArrowSchema& part) { return copy->parts.emplace_back(Of(part, original)).address(); };
    for (int64_t i = 0; i < node.n_children; ++i) copy->children.push_back(add(*node.children[i]));
    ArrowSchema schema = node;
    schema.children = copy->children.data();
    if (node.dictionary != nullptr) schema.dictionary = add(*node.dictionary);
    schema.private_data = copy.release();
    schema.release = [](ArrowSchema* released) {
      delete static_cast<SchemaCopy*>(released->private_data);
      released->release = nullptr;
    };
    return schema;
  }

  std::shared_ptr<Schema> original;
  std::deque<Schema> parts;
  std::vector<ArrowSchema*> children;
};

class Stream {
 public:
  Stream(const std::shared_ptr<Session>& session, const std::string& script, const Members& parameters)
      : turn_(std::in_place, session) {
    duckdb_result* result = turn_->Start(script, parameters);
    *options_.address() = duckdb_result_get_arrow_options(result);
    std::vector<duckdb_logical_type> types = exact_.emplace(result, options_.get()).types();
    std::vector<const char*> names(types.size());
    for (idx_t column = 0; column < names.size(); ++column) names[column] = duckdb_column_name(result, column);
    CheckConversion(
        duckdb_to_arrow_schema(options_.get(), types.data(), names.data(), names.size(), schema_->address()));
  }

  void ReadAll() {
    while (turn_) ReadBatch();
  }

  ArrowSchema CopyOfSchema() const { return SchemaCopy::Of(schema_->get(), schema_); }

  // A batch that counts as released is the end.
  ArrowArray Next() {
    // Or the rows would seem to have ended well.
    if (failure_) std::rethrow_exception(failure_);
    if (turn_) ReadBatch();
    if (batches_.empty()) return {};
    const ArrowArray batch = std::exchange(*batches_.front().address(), {});
    batches_.pop_front();
    return batch;
  }

  std::string last_error;

 private:
  void ReadBatch() {
    try {
      if (Turn::Chunk fetched = turn_->Fetch(); fetched.get() != nullptr) {
        const Turn::Chunk chunk = exact_->Prepare(std::move(fetched));
        CheckConversion(duckdb_data_chunk_to_arrow(options_.get(), chunk.get(), batches_.emplace_back().address()));
        return;
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    turn_.reset();
    if (failure_) std::rethrow_exception(failure_);
  }

  std::optional<Turn> turn_;
  Owned<duckdb_arrow_options, duckdb_destroy_arrow_options> options_;
  std::optional<ExactExport> exact_;
  std::shared_ptr<Schema> schema_ = std::make_shared<Schema>();
  std::deque<Batch> batches_;
  std::exception_ptr failure_;
};

Stream* StreamOf(ArrowArrayStream* exported) {
  return exported == nullptr ? nullptr : static_cast<Stream*>(exported->private_data);
}

int ErrnoOf(lakedex_code code) {
  switch (code) {
    case LAKEDEX_OK:
      return 0;
    case LAKEDEX_USAGE:
      return EINVAL;
    case LAKEDEX_UNSUPPORTED:
      return ENOSYS;
    case LAKEDEX_CANCELLED:
      return ECANCELED;
    default:
      return EIO;
  }
}

template <typename Exported, auto Produce>
int Callback(ArrowArrayStream* exported, Exported* out) {
  Stream* stream = StreamOf(exported);
  const lakedex_code code = Guarded([&] {
    *Required(out, "out") = {};
    if (stream == nullptr) throw Failure(LAKEDEX_USAGE, "The stream is NULL, or was released.");
    *out = (stream->*Produce)();
  });
  if (code != LAKEDEX_OK && stream != nullptr) Guarded([&] { stream->last_error = lakedex_last_error(); });
  return ErrnoOf(code);
}

}  // namespace

void StreamRows(const std::shared_ptr<Session>& session, const std::string& script, const Members& parameters,
                Delivery delivery, ArrowArrayStream& out) {
  auto stream = std::make_unique<Stream>(session, script, parameters);
  if (delivery == Delivery::kAtOnce) stream->ReadAll();
  out.get_schema = Callback<ArrowSchema, &Stream::CopyOfSchema>;
  out.get_next = Callback<ArrowArray, &Stream::Next>;
  out.get_last_error = [](ArrowArrayStream* exported) {
    const Stream* failed = StreamOf(exported);
    return failed == nullptr || failed->last_error.empty() ? nullptr : failed->last_error.c_str();
  };
  out.release = [](ArrowArrayStream* exported) {
    if (exported == nullptr) return;
    delete StreamOf(exported);
    exported->release = nullptr;
    exported->private_data = nullptr;
  };
  out.private_data = stream.release();
}

}  // namespace lakedex::capi
