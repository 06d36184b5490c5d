#include "planner/plan_files.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace lakedex {
namespace {

void AddBlocks(const IndexScan& index, PlanFiles& files) {
  const LeafDirectory* previous = nullptr;
  for (const BlockScan& scan : index.blocks) {
    const Block& block = scan.block;
    if (std::exchange(previous, block.directory.get()) != block.directory.get()) {
      files.index_files.push_back(block.run->LeafPath(block.leaf));
    }
    files.bytes += block.StoredBytes(index.runs[scan.run].primitives);
  }
}

}  // namespace

std::vector<std::string> PlanFiles::IndexesOf(const ScanPlan& plan) {
  std::vector<std::string> names = plan.index ? std::vector{plan.index->index.name()} : plan.awaiting;
  for (const auto& branch : plan.branches) names.push_back(branch->index.name());
  for (const PrunerUse& use : plan.pruners) names.push_back(use.index);
  return names;
}

void PlanFiles::Add(const ScanPlan& plan) {
  std::ranges::move(IndexesOf(plan), std::back_inserter(indexes));
  for (const FileScan& scan : plan.files) {
    data_files.push_back(scan.file->path);
    bytes += scan.file->bytes;
  }
  for (const auto& file : plan.locators.read_files) data_files.push_back(file->path);
  located_files += plan.locators.searched_files;
  files_to_locate += plan.locators.read_files.size();
  for (const PrunerUse& use : plan.pruners) {
    std::ranges::copy(use.files, std::back_inserter(index_files));
    bytes += use.bytes;
  }
  for (const auto& branch : plan.branches) AddBlocks(*branch, *this);
  if (!plan.index) return;
  for (const LeafScan& scan : plan.index->leaves) {
    index_files.push_back(plan.index->runs[scan.run].coverage->run->LeafPath(scan.leaf));
    bytes += scan.stored_bytes;
  }
  AddBlocks(*plan.index, *this);
}

void PlanFiles::Add(const PlanFiles& other) {
  for (const auto texts : {&PlanFiles::indexes, &PlanFiles::index_files, &PlanFiles::data_files})
    std::ranges::copy(other.*texts, std::back_inserter(this->*texts));
  bytes += other.bytes;
  located_files += other.located_files;
  files_to_locate += other.files_to_locate;
  RemoveRepeats();
}

void PlanFiles::RemoveRepeats() {
  for (auto* texts : {&indexes, &index_files, &data_files}) {
    std::unordered_set<std::string> seen;
    std::erase_if(*texts, [&](const std::string& text) { return !seen.insert(text).second; });
  }
}

}  // namespace lakedex
