#include "storage/file_ranges.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/parallel.h"
#include "storage/path.h"

namespace lakedex {

FileRanges::FileRanges(Store& store, std::string path)
    : store_(store), path_(std::move(path)), is_remote_(IsRemote(path_)) {}

uint64_t FileRanges::ExpectedBytes() const {
  uint64_t bytes = 0;
  for (const ByteRange& range : expected_) bytes += range.size;
  return bytes;
}

void FileRanges::Join() {
  const uint64_t largest_gap = is_remote_ ? 128 << 10 : 1 << 10;
  // Locally, what stays in a core's cache.
  const uint64_t largest = is_remote_ ? 4 << 20 : 128 << 10;
  std::erase_if(expected_, [&](const ByteRange& range) { return range.size == 0 || Find(range) != nullptr; });
  std::ranges::sort(expected_, {}, &ByteRange::offset);
  const size_t known = joined_.size();
  for (const ByteRange& range : std::exchange(expected_, {})) {
    ByteRange* last = joined_.size() > known ? &joined_.back().range : nullptr;
    if (last != nullptr && range.offset <= last->end() + largest_gap && range.end() - last->offset <= largest) {
      last->size = std::max(last->end(), range.end()) - last->offset;
    } else {
      joined_.push_back({range});
    }
  }
  std::ranges::stable_sort(joined_, {}, [](const Joined& one) { return one.range.offset; });
}

void FileRanges::Fetch(std::span<FileRanges* const> files) {
  // A few whole rows are a hundred pages.
  constexpr size_t kMostRequests = 128;
  std::vector<std::pair<FileRanges*, Joined*>> requests;
  for (FileRanges* file : files) {
    file->Join();
    for (Joined& one : file->joined_) {
      if (file->is_remote_ && one.bytes.empty()) requests.emplace_back(file, &one);
    }
  }
  ParallelFor(kMostRequests, requests.size(), [&](size_t i) {
    const auto [file, one] = requests[i];
    one->bytes = file->store_.ReadRange(file->path_, one->range.offset, one->range.size);
    file->bytes_read_ += one->range.size;
  });
}

void FileRanges::Fetch() {
  Fetch(std::array{this});
}

const FileRanges::Joined* FileRanges::Find(const ByteRange& range) const {
  const auto next =
      std::ranges::upper_bound(joined_, range.offset, {}, [](const Joined& one) { return one.range.offset; });
  return next != joined_.begin() && std::prev(next)->range.Holds(range) ? &*std::prev(next) : nullptr;
}

std::string_view FileRanges::ReadAtLeast(const ByteRange& range, uint64_t ahead, Window& window) const {
  if (range.size == 0) return {};
  if (!window.range.Holds(range)) {
    const Joined* joined = Find(range);
    if (joined != nullptr && !joined->bytes.empty()) {
      return std::string_view(joined->bytes).substr(range.offset - joined->range.offset);
    }
    const ByteRange wanted = joined != nullptr ? joined->range : ByteRange{range.offset, std::max(range.size, ahead)};
    std::call_once(opened_, [&] { reader_ = store_.OpenRanges(path_); });
    window.range = {};
    reader_(wanted.offset, {window.buffer.Reserve(wanted.size), wanted.size});
    window.range = wanted;
    bytes_read_ += wanted.size;
  }
  return std::string_view(window.buffer.data(), window.range.size).substr(range.offset - window.range.offset);
}

}  // namespace lakedex
