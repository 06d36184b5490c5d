#pragma once

#include <functional>
#include <memory>

#include "index/runs/run_writer.h"

namespace lakedex {

// A build in two steps, both of which an engine runs on its workers with a kind's own code. The first *scatters*: it
// turns the values of rows into pieces, each for one partition. The second *gathers* a partition's pieces into leaves.

// Takes the leaves of the keys' values, as common/clue.h defines them, other than NULLs. A file's rows come together,
// in order. One for each thread.
class ValueSink {
 public:
  // The scalars within a VARIANT. The first includes booleans. The last is for a type that JSON lacks, and has no text.
  enum class Loose : uint8_t { kText, kNumber, kOther };

  virtual ~ValueSink() = default;

  virtual void StartRow(uint32_t file, uint64_t position) = 0;
  // These three take what a Scalar would hold.
  virtual void AddBytes(size_t key, std::string_view bytes) = 0;
  virtual void AddInteger(size_t key, Int128 integer) = 0;
  virtual void AddReal(size_t key, double real) = 0;
  virtual void AddLoose(size_t key, Loose type, std::string_view text) = 0;
  virtual void Finish() = 0;
};

// What a kind runs on the workers. The pieces of a partition get joined, in any order.
class ExchangeTasks {
 public:
  using PieceSink = std::function<void(size_t partition, std::string_view piece)>;
  // See RunWriter::AddOpaqueLeaf.
  using LeafSink = std::function<void(uint64_t slice, std::string_view bytes, std::string directory)>;

  virtual ~ExchangeTasks() = default;

  // Besides the `partitions`, there is one with that number, for notes to the driver.
  virtual std::unique_ptr<ValueSink> Scatter(const Layout& layout, size_t partitions, PieceSink sink) const = 0;
  virtual void Gather(const Io& io, std::string_view parameters, size_t partition, std::string_view pieces,
                      const LeafSink& sink) const = 0;
};

// The pieces between the two steps, which the engine keeps within its memory limit.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::string Notes() = 0;
  // Gathers each partition, even one without pieces. Returns the slices of the leaves that `run` got.
  virtual std::vector<uint64_t> Gather(std::string_view parameters, RunWriter& run) = 0;
  // Whether some data file may have been read through the name mapping.
  virtual bool by_mapped_names() const = 0;
};

}  // namespace lakedex
