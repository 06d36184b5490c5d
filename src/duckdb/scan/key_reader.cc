#include "duckdb/scan/key_reader.h"

#include "duckdb/base/values.h"
#include "duckdb/files/file_cursor.h"

namespace lakedex::duck {
namespace {

void AddKeys(Vector& keys, std::span<unseen::KeyHash> hashes) {
  db::UnifiedVectorFormat format;
  keys.ToUnifiedFormat(hashes.size(), format);
  const bool is_uuid = keys.GetType().id() == LogicalTypeId::UUID;
  WithStorageType(keys.GetType(), [&]<typename T>(T) {
    const T* values = db::UnifiedVectorFormat::GetData<T>(format);
    for (idx_t row = 0; row < hashes.size(); ++row) {
      const idx_t at = format.sel->get_index(row);
      if (!format.validity.RowIsValid(at)) {
        hashes[row].AddNull();
      } else if constexpr (std::is_same_v<T, db::string_t>) {
        hashes[row].AddBytes({values[at].GetData(), values[at].GetSize()});
      } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
        const Int128 wide = WideOf(values[at], is_uuid);
        is_uuid ? hashes[row].AddBytes(ToBigEndian(wide)) : hashes[row].AddInteger(wide);
      } else if constexpr (std::is_floating_point_v<T>) {
        hashes[row].AddReal(values[at]);
      } else {
        hashes[row].AddInteger(values[at]);
      }
    }
  });
}

}  // namespace

bool FileKeyReader::Read(const DataFile& file, const std::vector<Field>& keys, MissingColumnPolicy on_missing,
                         const Sink& sink) {
  const std::vector<Output> outputs = OutputsOf(keys);
  FileTasks tasks(store_, outputs, on_missing,
                  [&](size_t /*file*/) { return FileRead{std::make_shared<DataFile>(file)}; });
  tasks.reads_once = true;
  tasks.AddWhole();
  FileCursor cursor(context_, tasks);
  bool goes_on = true;
  try {
    DataChunk chunk;
    chunk.Initialize(context_, TypesOf(outputs));
    std::vector<unseen::KeyHash> hashes;
    for (cursor.Open(0); goes_on && cursor.Next(chunk); goes_on = sink(hashes)) {
      hashes.assign(chunk.size(), {});
      for (Vector& column : chunk.data) AddKeys(column, hashes);
    }
  } catch (const std::exception&) {
    if (IsInterrupted(context_)) throw db::InterruptException();
    goes_on = false;
  }
  bytes_read_ += cursor.TakeBytesRead();
  return goes_on;
}

}  // namespace lakedex::duck
