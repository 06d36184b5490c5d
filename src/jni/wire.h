#pragma once

#include <map>
#include <span>

#include "common/bitmap.h"
#include "common/bytes.h"
#include "index/runs/layout.h"
#include "table/data_file.h"
#include "table/deletes.h"

// The parts of messages. Each has a Scala class of its name in lakedex.spark.
namespace lakedex::jni {

inline void PutFlag(std::string& out, bool flag) {
  PutVarint(out, flag ? 1 : 0);
}

template <typename Items, typename Put>
void PutList(std::string& out, const Items& items, const Put& put) {
  PutVarint(out, std::size(items));
  for (const auto& item : items) put(out, item);
}

template <typename Read>
auto ReadList(ByteReader& in, const Read& read) {
  std::vector<decltype(read(in))> items;
  for (size_t count = in.Length(); count > 0; --count) items.push_back(read(in));
  return items;
}

inline std::string ReadText(ByteReader& in) {
  return std::string(in.String());
}

void PutField(std::string& out, const Field& field);
// Identified by its name.
Field ReadField(ByteReader& in);
// A field that may be derived.
void PutColumn(std::string& out, const Field& column);
void PutPrimitive(std::string& out, const PrimitiveColumn& primitive);
void PutLayout(std::string& out, const Layout& layout);
void PutDataFile(std::string& out, const DataFile& file, size_t number, const Bitmap* dropped = nullptr,
                 std::span<const size_t> equality = {});

// The equality deletes that the files of a message share.
class EqualityList {
 public:
  // Their places in the list, for PutDataFile.
  std::vector<size_t> Add(const FileDeletes& deletes);
  void Put(std::string& out) const;

 private:
  std::map<const EqualityDeletes*, size_t> places_;
  std::vector<std::shared_ptr<const EqualityDeletes>> listed_;
};

// Spark names a column, or a part of one, by names. The first that the table lacks goes to `unknown`.
std::vector<Field> ReadParts(ByteReader& in, const Schema& schema, std::string& unknown);
// What Spark's filters say about `columns`, which they name by their places.
Condition ReadCondition(ByteReader& in, std::span<const Field> columns);

}  // namespace lakedex::jni
