#include "duckdb/entries/spilling.h"

#include <algorithm>
#include <utility>

#include "common/error.h"

namespace lakedex::duck {

uint64_t SpillingBytes::Append(std::string_view bytes) {
  const size_t size = buffers_.GetBlockSize();
  const std::scoped_lock lock(mutex_);
  const uint64_t offset = (blocks_.size() * size) + tail_.size();
  while (tail_.size() + bytes.size() >= size) {
    db::BufferHandle block = buffers_.Allocate(db::MemoryTag::EXTENSION, size, false);
    std::ranges::copy(bytes.substr(0, size - tail_.size()), std::ranges::copy(tail_, MutableBytes(block)).out);
    blocks_.push_back(block.GetBlockHandle());
    bytes.remove_prefix(size - tail_.size());
    tail_.clear();
  }
  tail_ += bytes;
  return offset;
}

void SpillingBytes::Read(uint64_t offset, std::span<char> out) const {
  const size_t size = buffers_.GetBlockSize();
  for (size_t count = 0; !out.empty(); offset += count, out = out.subspan(count)) {
    count = std::min(out.size(), size - (offset % size));
    if (offset / size == blocks_.size()) {
      tail_.copy(out.data(), count, offset % size);
    } else {
      db::shared_ptr<db::BlockHandle> block = blocks_[offset / size];
      std::copy_n(buffers_.Pin(block).Ptr() + (offset % size), count, out.data());
    }
  }
}

std::string SpillingBytes::TakeAll() {
  const size_t size = buffers_.GetBlockSize();
  std::string all;
  all.reserve((blocks_.size() * size) + tail_.size());
  for (auto& handle : blocks_) {
    all.append(reinterpret_cast<const char*>(buffers_.Pin(handle).Ptr()), size);
    handle.reset();
  }
  blocks_.clear();
  return all.append(std::exchange(tail_, {}));
}

std::optional<FileInfo> SpillingStore::Stat(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional(FileInfo{.size = found->second.size});
}

std::string SpillingStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  OpenRanges(path)(offset, bytes);
  return bytes;
}

RangeReader SpillingStore::OpenRanges(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return [this, file = files_.at(path)](uint64_t offset, std::span<char> out) {
    if (offset + out.size() > file.size) Fail(ErrorKind::kCorrupt, "it ends too early");
    bytes_.Read(file.offset + offset, out);
  };
}

void SpillingStore::Write(const std::string& path, std::string_view bytes) {
  const File file{bytes_.Append(bytes), bytes.size()};
  const std::scoped_lock lock(mutex_);
  files_[path] = file;
}

PutResult SpillingStore::PutIfAbsent(const std::string& path, std::string_view bytes) {
  const File file{bytes_.Append(bytes), bytes.size()};
  const std::scoped_lock lock(mutex_);
  return files_.emplace(path, file).second ? PutResult::kCreated : PutResult::kExists;
}

void SpillingStore::Remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  files_.erase(path);
}

}  // namespace lakedex::duck
