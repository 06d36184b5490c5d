#pragma once

#include "maintenance/kind_upkeep.h"

namespace lakedex::testing {

class MemoryExchange final : public Exchange {
 public:
  MemoryExchange(const Io& io, const Layout& layout, size_t partitions)
      : io_(io), layout_(layout), pieces_(partitions + 1) {}

  std::unique_ptr<ValueSink> Sink() {
    return tasks().Scatter(layout_, pieces_.size() - 1,
                           [this](size_t partition, std::string_view piece) { pieces_[partition].insert(0, piece); });
  }

  std::string Notes() override { return pieces_.back(); }

  std::vector<uint64_t> Gather(std::string_view parameters, RunWriter& run) override {
    std::vector<uint64_t> slices;
    for (size_t partition = 0; partition + 1 < pieces_.size(); ++partition) {
      tasks().Gather(io_, parameters, partition, pieces_[partition],
                     [&](uint64_t slice, std::string_view bytes, std::string directory) {
                       run.AddOpaqueLeaf(slices.emplace_back(slice), bytes, std::move(directory));
                     });
    }
    return slices;
  }

  bool by_mapped_names() const override { return false; }

 private:
  const ExchangeTasks& tasks() const { return *layout_.kind()->upkeep().exchange_tasks(); }

  const Io& io_;
  const Layout& layout_;
  std::vector<std::string> pieces_;
};

}  // namespace lakedex::testing
