#include "duckdb/entries/exchange.h"

#include "common/parallel.h"
#include "duckdb/entries/entry_reader.h"
#include "duckdb/entries/leaves.h"
#include "duckdb/entries/spilling.h"
#include "maintenance/kind_upkeep.h"

namespace lakedex::duck {
namespace {

class ThreadExchange final : public Exchange {
 public:
  ThreadExchange(ClientContext& context, const Io& io, const EntrySource& source, size_t partitions,
                 std::atomic<uint64_t>& steps)
      : io_(io), tasks_(*source.layout.kind()->upkeep().exchange_tasks()) {
    // About what a task of either step holds besides the pieces.
    constexpr uint64_t kBytesPerThread = uint64_t{96} << 20;
    db::BufferManager& buffers = db::BufferManager::GetBufferManager(context);
    threads_ = std::clamp<uint64_t>(buffers.GetMaxMemory() / kBytesPerThread, 1, io.host.threads());
    for (size_t i = 0; i <= partitions; ++i) pieces_.emplace_back(buffers);
    EntryReader reader(context, io, source, true);
    ParallelFor(threads_, std::min(threads_, reader.task_count()), [&](size_t /*thread*/) {
      const auto sink = tasks_.Scatter(source.layout, partitions, [&](size_t partition, std::string_view piece) {
        pieces_[partition].Append(piece);
      });
      reader.Drain([&](DataChunk& entries) {
        SendLeaves(entries, source.layout.table_keys(), *sink);
        steps += 2 * entries.size();
      });
      sink->Finish();
    });
    by_mapped_names_ = reader.met_missing_ids();
  }

  std::string Notes() override { return pieces_.back().TakeAll(); }

  std::vector<uint64_t> Gather(std::string_view parameters, RunWriter& run) override {
    std::mutex mutex;
    std::vector<uint64_t> slices;
    const ExchangeTasks::LeafSink sink = [&](uint64_t slice, std::string_view bytes, std::string directory) {
      run.AddOpaqueLeaf(slice, bytes, std::move(directory));
      const std::scoped_lock lock(mutex);
      slices.push_back(slice);
    };
    ParallelFor(threads_, pieces_.size() - 1, [&](size_t partition) {
      io_.host.CheckInterrupt();
      tasks_.Gather(io_, parameters, partition, pieces_[partition].TakeAll(), sink);
    });
    return slices;
  }

  bool by_mapped_names() const override { return by_mapped_names_; }

 private:
  const Io& io_;
  const ExchangeTasks& tasks_;
  size_t threads_ = 1;
  std::deque<SpillingBytes> pieces_;
  bool by_mapped_names_ = false;
};

}  // namespace

std::unique_ptr<Exchange> ScatterOnThreads(ClientContext& context, const Io& io, const EntrySource& source,
                                           size_t partitions, std::atomic<uint64_t>& steps) {
  return std::make_unique<ThreadExchange>(context, io, source, partitions, steps);
}

}  // namespace lakedex::duck
