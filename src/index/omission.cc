#include "index/omission.h"

#include <algorithm>

namespace lakedex {

bool OmitAlike(const Omission* left, const Omission* right) {
  if (left == nullptr || right == nullptr) return left == right;
  return left->All().size() == right->All().size() && left->All().ContainsAll(right->All());
}

std::vector<uint64_t> EqualitySources(const FileDeletes& deletes, int64_t file_sequence) {
  std::vector<uint64_t> ids;
  for (const auto& equality : deletes.equality) {
    for (const auto& source : equality->sources) {
      if (source.sequence > file_sequence) ids.push_back(source.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

Bitmap Omission::All() const {
  Bitmap all = by_position;
  all.AddAll(by_equality);
  return all;
}

bool Omission::HoldsUnder(const FileDeletes& deletes, int64_t file_sequence) const {
  const auto deleted = [&](const Bitmap& rows) {
    return rows.empty() || (deletes.positions && deletes.positions->ContainsAll(rows));
  };
  return deleted(by_position) &&
         (deleted(by_equality) || std::ranges::includes(EqualitySources(deletes, file_sequence), equality_sources));
}

std::string Omission::Encode() const {
  std::string out;
  PutString(out, by_position.Serialize());
  PutString(out, by_equality.Serialize());
  for (const uint64_t id : equality_sources) PutFixed(out, id);
  return out;
}

Omission Omission::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  Omission omission{Bitmap::Deserialize(in.String()), Bitmap::Deserialize(in.String())};
  while (!in.done()) omission.equality_sources.push_back(in.Fixed<uint64_t>());
  return omission;
}

}  // namespace lakedex
