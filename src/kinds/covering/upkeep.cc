#include "index/calendar.h"
#include "kinds/covering/covering.h"
#include "maintenance/holdings.h"

namespace lakedex::covering {

bool Covering::HasAncient(const Io& io, const Run& run, size_t leaf) const {
  return EntriesHaveAncient(io, run, leaf);
}

bool Covering::Write(const Workspace& work, const EntrySource& source, RunWriter& run) const {
  return work.engine.WriteSorted(work.io, source, run);
}

std::vector<Digest> Covering::Digests(const Workspace& work, const EntrySource& source) const {
  return work.engine.Digests(work.io, source);
}

void Covering::VisitItems(const Io& io, const Run& run, size_t leaf, const std::vector<size_t>& columns,
                          const ItemVisitor& visit) const {
  BlockDecoder* block = nullptr;
  uint32_t row = 0;
  const ValueTest holds = [&](size_t column, const ValueSet& values) {
    return values.Contains(block->ScalarAt(run.layout().FirstPrimitive(column), row));
  };
  ForEachRow(io, run, leaf, columns, [&](BlockDecoder& decoder, uint32_t at) {
    block = &decoder;
    row = at;
    visit(decoder.FileAt(at), decoder.PositionAt(at), holds);
  });
}

}  // namespace lakedex::covering
