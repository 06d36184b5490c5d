#include "table/formats.h"

#include <array>

#include "table/delta/open_delta.h"
#include "table/hudi/open_hudi.h"
#include "table/iceberg/locate.h"

namespace lakedex {
namespace {

template <auto open>
std::shared_ptr<const Snapshot> WithoutOptions(const Io& io, const std::string& root, const Source& /*source*/,
                                               const SnapshotChoice& choice) {
  return open(io, root, choice);
}

}  // namespace

std::span<const TableFormat> TableFormats() {
  // Iceberg comes last, since the others can keep a lagging copy of their metadata in its form.
  static constexpr std::array kAll = {
      TableFormat{"delta", "_delta_log", delta::IsAt, WithoutOptions<delta::Open>},
      TableFormat{"hudi", ".hoodie", hudi::IsAt, WithoutOptions<hudi::Open>},
      TableFormat{"iceberg", "", iceberg::IsAt, iceberg::Open},
  };
  return kAll;
}

}  // namespace lakedex
