#include "maintenance/integrity.h"

#include <mutex>

#include "common/parallel.h"
#include "index/cover.h"
#include "index/runs/run.h"

namespace lakedex {

void Damage::Add(const std::string& stem, std::string problem) {
  stems.insert(stem);
  problems.push_back(std::move(problem));
}

void Damage::RemoveFrom(IndexState& state) const {
  std::erase_if(state.runs, [&](const RunRef& run) { return stems.contains(run.stem); });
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
