#include "maintenance/integrity.h"

#include <mutex>

#include "common/parallel.h"
#include "index/cover.h"
#include "index/pages/page_maps.h"
#include "index/runs/run.h"

namespace lakedex {
namespace {

void CheckMaps(const Io& io, const Index& index, const PageMapsRef& ref) {
  // Only so that a schema is read once.
  Cache fresh;
  const Io own{io.store, fresh, io.host, io.known_damage};
  PageMaps::Open(own, index, ref)->ForEach(own, [&](uint32_t /*file*/, const PackedMap& map) {
    ReadingOwn(index.PathOf(Concat(ref.stem, PageMaps::kExtension)), [&] { map.Unpack(); });
  });
}

}  // namespace

void Damage::Add(const std::string& stem, std::string problem) {
  stems.insert(stem);
  problems.push_back(std::move(problem));
}

void Damage::RemoveFrom(IndexState& state) const {
  std::erase_if(state.runs, [&](const RunRef& run) { return stems.contains(run.stem); });
  for (RunRef& run : state.runs) {
    if (!run.pages || !stems.contains(run.pages->stem)) continue;
    run.pages.reset();
    run.mapped = Mapped::kNo;
  }
  if (state.cover && stems.contains(state.cover->stem)) state.cover.reset();
}

Damage CheckFiles(const Io& io, const Index& index, const IndexState& state) {
  Cache nothing;
  nothing.SetCapacity(0);
  const Io uncached{io.store, nothing, io.host, io.known_damage};
  Damage damage;
  std::mutex mutex;
  const auto check = [&](const std::string& stem, const auto& read) {
    io.host.CheckInterrupt();
    try {
      read();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIndexDamaged) throw;
      const std::scoped_lock lock(mutex);
      damage.Add(stem, error.what());
    }
  };
  if (const auto& cover = state.cover) check(cover->stem, [&] { Cover::Open(uncached, index, *cover); });
  for (const RunRef& ref : state.runs) {
    if (const auto& pages = ref.pages) check(pages->stem, [&] { CheckMaps(io, index, *pages); });
    std::shared_ptr<const Run> run;
    check(ref.stem, [&] {
      run = Run::Open(uncached, index, ref);
      for (uint32_t file = 0; file < run->header().file_count; file += RunHeader::kFilesPerSection) {
        run->File(uncached, file);
      }
      for (size_t leaf = 0; leaf < run->header().leaves.size(); ++leaf) run->DirectoryBytes(uncached, leaf);
      for (const auto& [tag, section] : run->header().tagged) run->ReadTagged(uncached, tag);
    });
    if (!run) continue;
    ParallelFor(ReadersFor(index.folder(), io.host.threads()), run->header().leaves.size(), [&](size_t leaf) {
      const std::string path = run->LeafPath(leaf);
      check(ref.stem, [&] {
        ReadingOwn(path, [&] { RequireChecksum(io.store.ReadLarge(path), run->header().leaves[leaf].file.crc); });
      });
    });
  }
  return damage;
}

}  // namespace lakedex
