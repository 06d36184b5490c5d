#include "index/index.h"

#include "common/parallel.h"
#include "storage/recheck.h"

namespace lakedex {

IndexState Index::Read(Store& store, int64_t number) const {
  return ReadSealed(store, log().PathOf(number), [&](const Json& body) { return IndexState::FromJson(number, body); });
}

std::shared_ptr<const IndexState> Index::Head(const Io& io) const {
  std::string key = "head " + folder_;
  auto known = io.cache.Find<IndexState>(key);
  const int64_t last = ReadingOwn(folder_, [&] { return log().Last(io.store, known ? known->number : -1); });
  if (known && known->number == last) return known;
  return io.cache.Put<IndexState>(std::move(key),
                                  std::make_shared<IndexState>(Read(io.store, std::max<int64_t>(last, 0))));
}

std::shared_ptr<const IndexState> Index::RecentHead(const Io& io) const {
  const Recheck recheck(io.cache, folder_);
  const auto known = recheck.is_due() ? nullptr : io.cache.Find<IndexState>("head " + folder_);
  return known ? known : Head(io);
}

std::shared_ptr<const IndexState> Index::Entry(const Io& io, int64_t number) const {
  return io.cache.GetOrLoad<IndexState>(Concat("entry ", number, folder_), [&] { return Read(io.store, number); });
}

std::shared_ptr<const IndexState> Index::EntryIfIntact(const Io& io, int64_t number) const {
  // A failure of the store is not damage, and must not make an entry look as if it named no files.
  const std::string path = log().PathOf(number);
  try {
    return std::make_shared<IndexState>(IndexState::FromJson(number, Sealed(path, io.store.Read(path)).body()));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kNotFound) throw;
    return nullptr;
  }
}

std::vector<std::shared_ptr<const IndexState>> Index::EntriesIfIntact(const Io& io, int64_t first, int64_t end) const {
  std::vector<std::shared_ptr<const IndexState>> entries(std::max<int64_t>(0, end - first));
  ParallelFor(ReadersFor(folder_), entries.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    entries[i] = EntryIfIntact(io, first + static_cast<int64_t>(i));
  });
  return entries;
}

bool Index::WasOvertaken(const Io& io) const {
  const auto seen = io.cache.Find<IndexState>("head " + folder_);
  const auto newest = seen ? EntryIfIntact(io, log().Last(io.store, seen->number)) : nullptr;
  return newest && newest->retained_from > seen->number;
}

}  // namespace lakedex
