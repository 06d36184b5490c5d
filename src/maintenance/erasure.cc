#include "maintenance/erasure.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/random.h"
#include "planner/table_files.h"

namespace lakedex {
namespace {

constexpr std::string_view kSuffix = ".rows";
constexpr int kHexDigits = 16;

bool IsRecord(std::string_view name) {
  return IsToken(name.substr(0, name.find('-')), kHexDigits) && name.ends_with(kSuffix);
}

std::string FolderOf(const Home& home, const std::string& table_id) {
  return Concat(home.path(), "/erased/", Hex(Fingerprint(table_id), kHexDigits));
}

std::shared_ptr<const Omission> DeletedRows(const Io& io, const DataFile& file, const FileDeletes& deletes) {
  auto omission = std::make_shared<Omission>();
  if (deletes.positions) omission->by_position = *deletes.positions;
  std::string encoded;
  for (const auto& equality : deletes.equality) {
    io.host.ReadRows(file, equality->columns, Absence::kFill, [&](uint64_t position, std::span<const Scalar> row) {
      EncodeRow(row, encoded);
      if (equality->Removes(encoded, file.sequence)) omission->by_equality.Add(position);
    });
  }
  if (!omission->by_equality.empty()) omission->equality_sources = EqualitySources(deletes, file.sequence);
  return omission->by_position.empty() && omission->by_equality.empty() ? nullptr : omission;
}

}  // namespace

Erasure Erasure::Load(const Io& io, const Home& home, const std::string& table_id) {
  const std::string folder = FolderOf(home, table_id);
  std::vector<std::string> names = io.store.List(folder);
  std::erase_if(names, std::not_fn(IsRecord));
  Erasure erasure;
  if (names.empty()) return erasure;
  const std::string path = Concat(folder, "/", std::ranges::max(names));
  try {
    const std::string bytes = io.store.ReadLarge(path);
    ByteReader in(bytes);
    const auto crc = in.Fixed<uint32_t>();
    RequireChecksum(in.rest(), crc);
    while (!in.done()) {
      const auto file = in.Fixed<uint64_t>();
      erasure.by_file_[file] = std::make_shared<Omission>(Omission::Decode(in.String()));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNotFound) Fail(ErrorKind::kConflict, "A purge of the table is running. Try again.");
    if (error.kind() != ErrorKind::kCorrupt) throw;
    Fail(ErrorKind::kCorrupt, Quote(path),
         ", the list of the table's purged rows, is damaged. Purge the table's indexes again.");
  }
  return erasure;
}

Erasure Erasure::Of(const Io& io, const Snapshot& snapshot) {
  Erasure erasure;
  if (!snapshot.Deletes(io).any) return erasure;
  const std::vector<FileScan> files = FilesOf(io, snapshot, {});
  std::vector<std::shared_ptr<const Omission>> omissions(files.size());
  ParallelFor(io.host.threads(), files.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    omissions[i] = DeletedRows(io, *files[i].file, snapshot.DeletesOf(io, *files[i].file));
  });
  for (size_t i = 0; i < files.size(); ++i) {
    if (omissions[i]) erasure.by_file_[Fingerprint(files[i].file->ZonelessIdentity())] = omissions[i];
  }
  return erasure;
}

void Erasure::Save(const Io& io, const Home& home, const std::string& table_id, int64_t time_ms) const {
  std::string body;
  for (const auto& [file, omission] : by_file_) {
    PutFixed(body, file);
    PutString(body, omission->Encode());
  }
  std::string bytes;
  PutFixed(bytes, Crc32(body));
  bytes += body;
  const std::string folder = FolderOf(home, table_id);
  const std::string name = Concat(Hex(time_ms, kHexDigits), "-", RandomToken(), kSuffix);
  const std::string path = Concat(folder, "/", name);
  if (io.store.PutIfAbsent(path, bytes) != PutResult::kCreated && !io.store.Stat(path)) {
    Fail(ErrorKind::kStorage, "Cannot write ", Quote(path), ". Try again.");
  }
  for (const std::string& other : io.store.List(folder)) {
    if (other < name && IsRecord(other)) io.store.Remove(Concat(folder, "/", other));
  }
}

std::shared_ptr<const Omission> Erasure::OmissionOf(const DataFile& file) const {
  if (by_file_.empty()) return nullptr;
  const auto found = by_file_.find(Fingerprint(file.ZonelessIdentity()));
  return found == by_file_.end() ? nullptr : found->second;
}

bool OmitsAllRows(const Omission* omission, const DataFile& file) {
  return omission != nullptr && file.rows_are_exact && omission->All().CountIn(0, file.rows) == file.rows;
}

}  // namespace lakedex
