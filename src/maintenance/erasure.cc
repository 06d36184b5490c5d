#include "maintenance/erasure.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/parallel.h"
#include "common/random.h"
#include "planner/table_files.h"

namespace lakedex {
namespace {

constexpr std::string_view kSuffix = ".rows";
// A numbered record has zeros where one that is named by its time has a token.
constexpr std::string_view kNumberedSuffix = "-0000000000000000.rows";
constexpr int kHexDigits = 16;

bool IsRecord(std::string_view name) {
  return IsToken(name.substr(0, name.find('-')), kHexDigits) && name.ends_with(kSuffix);
}

std::vector<std::string> RecordsIn(Store& store, const std::string& folder) {
  std::vector<std::string> names = store.List(folder);
  std::erase_if(names, std::not_fn(IsRecord));
  std::ranges::sort(names);
  return names;
}

std::string LastNumbered(const std::vector<std::string>& names) {
  const auto last = std::find_if(names.rbegin(), names.rend(),
                                 [](const std::string& name) { return name.ends_with(kNumberedSuffix); });
  return last == names.rend() ? "" : *last;
}

// It stays the same when the table lists the file anew, or an engine reads its partition values otherwise.
uint64_t NameKey(const DataFile& file) {
  return Fingerprint(Concat(file.bytes, " ", file.name));
}

std::shared_ptr<const Omission> United(const Omission& left, const Omission& right) {
  auto both = std::make_shared<Omission>(Omission{left.by_position, left.by_equality});
  both->by_position.AddAll(right.by_position);
  both->by_equality.AddAll(right.by_equality);
  std::ranges::set_union(left.equality_sources, right.equality_sources, std::back_inserter(both->equality_sources));
  return both;
}

}  // namespace

Erasure Erasure::Load(const Io& io, const Home& home, const std::string& table_id) {
  return Read(io, home, table_id, false);
}

Erasure Erasure::LoadIntact(const Io& io, const Home& home, const std::string& table_id) {
  return Read(io, home, table_id, true);
}

Erasure Erasure::Read(const Io& io, const Home& home, const std::string& table_id, bool skips_damage) {
  Erasure erasure;
  erasure.folder_ = Concat(home.path(), "/erased/", Hex(Fingerprint(table_id), kHexDigits));
  erasure.names_ = RecordsIn(io.store, erasure.folder_);
  const std::string last = LastNumbered(erasure.names_);
  for (const std::string& name : erasure.names_) {
    // A time does not tell which of two records is the later, so all that have one count.
    if (name != last && name.ends_with(kNumberedSuffix)) continue;
    const std::string path = Concat(erasure.folder_, "/", name);
    try {
      erasure.Merge(io.store.ReadLarge(path));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNotFound) {
        Fail(ErrorKind::kConflict, "A purge of the table is running. Try again.");
      }
      if (error.kind() != ErrorKind::kCorrupt) throw;
      if (skips_damage) continue;
      Fail(ErrorKind::kCorrupt, Quote(path),
           ", the list of the table's purged rows, is damaged. Purge the table's indexes again.");
    }
  }
  return erasure;
}

void Erasure::Merge(std::string_view record) {
  ByteReader in(record);
  const auto crc = in.Fixed<uint32_t>();
  RequireChecksum(in.rest(), crc);
  while (!in.done()) {
    const auto file = in.Fixed<uint64_t>();
    auto omission = std::make_shared<const Omission>(Omission::Decode(in.String()));
    auto& known = by_file_[file];
    known = known ? United(*known, *omission) : std::move(omission);
  }
}

void Erasure::Update(const Io& io, const Snapshot& snapshot) {
  if (by_file_.empty() && !snapshot.Deletes(io).any) return;
  const std::vector<FileScan> files = FilesOf(io, snapshot, {});
  std::vector<std::shared_ptr<const Omission>> omissions(files.size());
  ParallelFor(io.host.threads(), files.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    omissions[i] = DeletedRows(io, snapshot, *files[i].file);
  });
  const auto keys_of = [&](size_t i) {
    return std::array{Fingerprint(files[i].file->ZonelessIdentity()), NameKey(*files[i].file)};
  };
  for (size_t i = 0; i < files.size(); ++i) {
    for (const uint64_t key : keys_of(i)) by_file_.erase(key);
  }
  for (size_t i = 0; i < files.size(); ++i) {
    if (!omissions[i]) continue;
    for (const uint64_t key : keys_of(i)) by_file_[key] = omissions[i];
  }
}

bool Erasure::Save(const Io& io) const {
  std::string body;
  for (const auto& [file, omission] : by_file_) {
    PutFixed(body, file);
    PutString(body, omission->Encode());
  }
  std::string bytes;
  PutFixed(bytes, Crc32(body));
  bytes += body;
  uint64_t number = 0;
  if (!names_.empty()) std::from_chars(names_.back().data(), names_.back().data() + kHexDigits, number, 16);
  const std::string name = Concat(Hex(number + 1, kHexDigits), kNumberedSuffix);
  // If the answer is lost, the caller writes one more record, which does no harm.
  if (io.store.PutIfAbsent(Concat(folder_, "/", name), bytes) != PutResult::kCreated) return false;
  // The name may have been free only because later purges have removed it.
  if (LastNumbered(RecordsIn(io.store, folder_)) != name) return false;
  // The record before stays, so that a listing that misses the new one still finds one.
  const std::string before = LastNumbered(names_);
  for (const std::string& other : names_) {
    if (other != before) io.store.Remove(Concat(folder_, "/", other));
  }
  return true;
}

std::shared_ptr<const Omission> Erasure::OmissionOf(const DataFile& file) const {
  if (by_file_.empty()) return nullptr;
  auto found = by_file_.find(NameKey(file));
  if (found == by_file_.end()) found = by_file_.find(Fingerprint(file.ZonelessIdentity()));
  return found == by_file_.end() ? nullptr : found->second;
}

std::shared_ptr<const Omission> DeletedRows(const Io& io, const Snapshot& snapshot, const DataFile& file) {
  const FileDeletes deletes = snapshot.DeletesOf(io, file);
  auto omission = std::make_shared<Omission>();
  if (deletes.positions) omission->by_position = *deletes.positions;
  std::string encoded;
  for (const auto& equality : deletes.equality) {
    io.host.ReadRows(file, equality->columns, MissingColumnPolicy::kFill,
                     [&](uint64_t position, std::span<const Scalar> row) {
                       EncodeRow(row, encoded);
                       if (equality->Removes(encoded, file.sequence)) omission->by_equality.Add(position);
                     });
  }
  if (!omission->by_equality.empty()) omission->equality_sources = EqualitySources(deletes, file.sequence);
  return omission->by_position.empty() && omission->by_equality.empty() ? nullptr : omission;
}

uint64_t OmittedRows(const Omission* omission) {
  return omission == nullptr ? 0 : omission->All().size();
}

bool OmitsAllRows(const Omission* omission, const DataFile& file) {
  return omission != nullptr && file.rows_are_exact && omission->All().CountIn(0, file.rows) == file.rows;
}

}  // namespace lakedex
