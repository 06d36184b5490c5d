#include "maintenance/integrity.h"

#include <algorithm>

#include "common/parallel.h"
#include "index/cover.h"
#include "index/pages/page_maps.h"
#include "index/runs/run.h"

namespace lakedex {
namespace {

// Empty if there is none.
std::string DamageMetBy(const Io& io, const std::function<void()>& read) {
  io.host.CheckInterrupt();
  try {
    read();
    return "";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return error.what();
  }
}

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

std::vector<std::string> ProblemsOf(const Io& io, std::span<const LeafCheck> leaves) {
  std::vector<std::string> problems(leaves.size());
  if (leaves.empty()) return problems;
  ParallelFor(ReadersFor(leaves.front().path, io.host.threads()), leaves.size(), [&](size_t i) {
    const LeafCheck& leaf = leaves[i];
    problems[i] = DamageMetBy(io, [&] {
      ReadingOwn(leaf.path, [&] { RequireChecksum(io.store.ReadLarge(leaf.path), leaf.file.crc); });
      if (leaf.directory_path != leaf.path) ReadSection(io.store, leaf.directory_path, leaf.directory);
    });
  });
  std::erase(problems, "");
  // The directories of many leaves are in one file.
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
  return problems;
}

Damage CheckFiles(const Io& io, const Index& index, const IndexState& state, Engine* engine) {
  Cache nothing;
  nothing.SetCapacity(0);
  const Io uncached{io.store, nothing, io.host, io.known_damage};
  Damage damage;
  const auto check = [&](const std::string& stem, const std::function<void()>& read) {
    if (std::string problem = DamageMetBy(io, read); !problem.empty()) damage.Add(stem, std::move(problem));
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
      for (const auto& [tag, section] : run->header().tagged) run->ReadTagged(uncached, tag);
    });
    if (!run) continue;
    std::vector<LeafCheck> leaves;
    for (const LeafInfo& leaf : run->header().leaves)
      leaves.push_back({run->LeafPath(leaves.size()), leaf.file, run->DirectoryPath(leaves.size()), leaf.directory});
    auto found = engine == nullptr ? std::nullopt : engine->CheckOnWorkers(leaves);
    if (!found) found = ProblemsOf(io, leaves);
    for (std::string& problem : *found) damage.Add(ref.stem, std::move(problem));
  }
  return damage;
}

}  // namespace lakedex
