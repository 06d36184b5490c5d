#include "kinds/search/lookup.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/parallel.h"
#include "storage/file_ranges.h"

namespace lakedex::search {
namespace {

// Going through a block takes as long as reading this many ids.
constexpr uint64_t kEffortOfBlock = 256;

// A leaf that some lookup needs.
struct OpenLeaf {
  const Run* run = nullptr;
  std::shared_ptr<const TokenRun> tokens;
  size_t number = 0;
  std::shared_ptr<const TokenDirectory> directory;
  std::unique_ptr<FileRanges> file;
  FileRanges::Window window;
  // The short lists that are wanted. Their blocks are each read once.
  std::map<Token, Places> short_lists;

  void Expect(Store& store, const TokenBlock& block) {
    if (!file) file = std::make_unique<FileRanges>(store, run->LeafPath(number));
    file->Expect({block.section.offset, block.section.size});
  }

  BlockReader Read(const TokenBlock& block) {
    const std::string_view bytes = file->Read({block.section.offset, block.section.size}, window);
    RequireChecksum(bytes, block.section.crc);
    return {bytes, block.first, tokens->spans.id_count()};
  }

  void ReadShortLists() {
    const TokenBlock* current = nullptr;
    std::optional<BlockReader> reader;
    Places passed;
    for (auto& [token, places] : short_lists) {
      if (const TokenBlock* block = directory->Find(token); std::exchange(current, block) != block)
        reader = Read(*block);
      BlockReader& in = reader.value();
      while (!in.done() && in.token() <= token) in.Take(in.token() == token ? places : passed);
      tokens->spans.TurnIntoPlaces(places);
    }
  }

  Places ReadLongList(const TokenBlock& block) {
    Places places;
    if (BlockReader in = Read(block); !in.done()) in.Take(places);
    tokens->spans.TurnIntoPlaces(places);
    return places;
  }
};

struct List {
  OpenLeaf* leaf;
  Token token;
  const TokenBlock* block;
};

// The shortest first.
using Group = std::vector<List>;

class Batch {
 public:
  Batch(const Io& io, std::span<Lookup> lookups) : io_(io), lookups_(lookups), groups_(lookups.size()) {}

  void Answer(PrunerUse& use) {
    OpenLeaves();
    for (size_t i = 0; i < lookups_.size(); ++i) {
      if (lookups_[i].places && !Choose(lookups_[i], groups_[i])) lookups_[i].places.reset();
      if (!lookups_[i].places) groups_[i].clear();
      lookups_[i].is_cut_short = lookups_[i].is_cut_short || !lookups_[i].places;
    }
    const std::vector<OpenLeaf*> leaves = Fetch();
    for (OpenLeaf* leaf : leaves) ReadingOwn(leaf->run->LeafPath(leaf->number), [&] { leaf->ReadShortLists(); });
    for (size_t i = 0; i < lookups_.size(); ++i) {
      if (auto& places = lookups_[i].places) places = Union(groups_[i]);
    }
    for (const OpenLeaf* leaf : leaves) {
      use.files.push_back(leaf->run->LeafPath(leaf->number));
      use.bytes += leaf->file->bytes_read();
    }
  }

 private:
  // Sets the places of the lookups that may be within their effort.
  void OpenLeaves() {
    const size_t readers = ReadersFor(lookups_.front().run->index().folder());
    for (const Lookup& lookup : lookups_) runs_[lookup.run];
    ParallelFor(readers, runs_.size(), [&](size_t i) {
      auto& [run, tokens] = *std::next(runs_.begin(), static_cast<ptrdiff_t>(i));
      tokens = TokenRun::Of(io_, *run);
    });
    std::vector<OpenLeaf*> opened;
    for (Lookup& lookup : lookups_) {
      if (lookup.query->size() > lookup.effort / kEffortOfBlock) continue;
      lookup.places.emplace();
      for (const Token token : *lookup.query | std::views::join) {
        const std::optional<size_t> number = runs_[lookup.run]->LeafOf(token);
        if (!number || leaves_.contains({lookup.run, *number})) continue;
        opened.push_back(&(leaves_[{lookup.run, *number}] = {lookup.run, runs_[lookup.run], *number}));
      }
    }
    ParallelFor(readers, opened.size(),
                [&](size_t i) { opened[i]->directory = TokenRun::Directory(io_, *opened[i]->run, opened[i]->number); });
  }

  // Nothing if the run lacks one of the tokens.
  std::optional<Group> Find(const Run& run, const std::vector<Token>& tokens) {
    Group group;
    for (const Token token : tokens) {
      const std::optional<size_t> number = runs_[&run]->LeafOf(token);
      OpenLeaf* leaf = number ? &leaves_.at({&run, *number}) : nullptr;
      const TokenBlock* block = leaf == nullptr ? nullptr : leaf->directory->Find(token);
      if (block == nullptr) return std::nullopt;
      group.push_back({leaf, token, block});
    }
    std::ranges::stable_sort(group, {}, [](const List& list) { return list.block->ids; });
    return group;
  }

  // Picks the lists to read. Returns false if some group can afford none.
  bool Choose(Lookup& lookup, std::vector<Group>& groups) {
    constexpr size_t kMostShortLists = 32;
    constexpr size_t kMostLongLists = 8;
    uint64_t left = lookup.effort;
    for (size_t number = 0; number < lookup.query->size(); ++number) {
      const std::optional<Group> all = Find(*lookup.run, (*lookup.query)[number]);
      if (!all) continue;
      Group& chosen = groups.emplace_back();
      const uint64_t for_others = left - (left / (lookup.query->size() - number));
      size_t long_lists = 0;
      for (const List& list : *all) {
        if (list.block->ids == 0 ? chosen.size() >= kMostShortLists : ++long_lists > kMostLongLists) continue;
        const uint64_t effort = std::max(list.block->ids, kEffortOfBlock);
        if (effort > left || (!chosen.empty() && left - effort < for_others)) {
          lookup.is_cut_short = true;
          break;
        }
        left -= effort;
        chosen.push_back(list);
      }
      if (chosen.empty()) return false;
    }
    return true;
  }

  std::vector<OpenLeaf*> Fetch() {
    for (const List& list : groups_ | std::views::join | std::views::join) {
      list.leaf->Expect(io_.store, *list.block);
      if (list.block->ids == 0) list.leaf->short_lists[list.token];
    }
    std::vector<OpenLeaf*> leaves;
    std::vector<FileRanges*> files;
    for (auto& [place, leaf] : leaves_) {
      if (!leaf.file) continue;
      leaves.push_back(&leaf);
      files.push_back(leaf.file.get());
    }
    ReadingOwn(lookups_.front().run->index().folder(), [&] { FileRanges::Fetch(files); });
    return leaves;
  }

  Places Intersect(const Group& group) const {
    // To fetch a row in vain takes as long as to read this many ids.
    constexpr uint64_t kEffortOfRow = 20'000;
    const auto is_whole_span = [](uint64_t place) { return (place & kSlotMask) == 0; };
    Places places;
    for (const List& list : group) {
      const bool is_first = &list == group.data();
      if (!is_first && places.size() * kEffortOfRow <= list.block->ids && std::ranges::none_of(places, is_whole_span))
        break;
      if (list.block->ids > 0) io_.host.CheckInterrupt();
      Places own = list.block->ids == 0 ? list.leaf->short_lists.at(list.token)
                                        : ReadingOwn(list.leaf->run->LeafPath(list.leaf->number),
                                                     [&] { return list.leaf->ReadLongList(*list.block); });
      places = is_first ? std::move(own) : Intersection(places, own);
    }
    return places;
  }

  Places Union(const std::vector<Group>& groups) const {
    Places all;
    for (const Group& group : groups) {
      const Places own = Intersect(group);
      all.insert(all.end(), own.begin(), own.end());
    }
    if (!std::ranges::is_sorted(all)) std::ranges::sort(all);
    return all;
  }

  const Io& io_;
  std::span<Lookup> lookups_;
  std::map<const Run*, std::shared_ptr<const TokenRun>> runs_;
  std::map<std::pair<const Run*, size_t>, OpenLeaf> leaves_;
  // By lookup.
  std::vector<std::vector<Group>> groups_;
};

}  // namespace

void Answer(const Io& io, std::span<Lookup> lookups, PrunerUse& use) {
  if (!lookups.empty()) Batch(io, lookups).Answer(use);
}

std::map<uint32_t, Rows> RowsAt(const Io& io, const Run& run, const Places& places) {
  std::map<uint32_t, Rows> by_file;
  if (places.empty()) return by_file;
  const auto tokens = TokenRun::Of(io, run);
  const auto span_of = [&](uint64_t place) -> const Span& { return tokens->spans.all()[place >> kSlotBits]; };
  for (auto next = places.begin(); next != places.end();) {
    const uint32_t file = span_of(*next).file;
    std::vector<uint64_t> positions;
    std::vector<const Span*> whole;
    for (; next != places.end() && span_of(*next).file == file; ++next) {
      const uint64_t slot = *next & kSlotMask;
      slot == 0 ? whole.push_back(&span_of(*next)) : positions.push_back(span_of(*next).first + slot - 1);
    }
    auto rows = std::make_shared<Bitmap>(Bitmap::Of(std::move(positions)));
    for (const Span* span : whole) rows->AddRange(span->first, span->first + span->rows);
    Rows& all = by_file.try_emplace(file, NoRows()).first->second;
    all = EitherOf(all, rows);
  }
  return by_file;
}

}  // namespace lakedex::search
