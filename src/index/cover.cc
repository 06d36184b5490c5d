#include "index/cover.h"

namespace lakedex {
namespace {

Cover Decode(std::string_view bytes) {
  ByteReader in(bytes);
  const auto number = [&] { return static_cast<uint32_t>(in.Varint()); };
  Cover cover;
  cover.stems.resize(in.Length());
  for (std::string& stem : cover.stems) stem = in.String();
  const size_t count = in.Length();
  cover.groups.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    GroupCover& group = cover.groups[std::string(in.String())];
    group.totals = {in.Varint(), in.Varint(), in.Varint()};
    group.spans.resize(in.Length());
    for (GroupCover::Span& span : group.spans) {
      span = {number(), number(), number()};
      if (span.run >= cover.stems.size()) Fail(ErrorKind::kCorrupt, "it points to no run");
    }
  }
  return cover;
}

}  // namespace

std::shared_ptr<const Cover> Cover::Open(const Io& io, const Index& index, const CoverRef& ref) {
  const std::string path = index.PathOf(FileName(ref.stem));
  return io.cache.GetOrLoad<Cover>(path, [&] {
    io.cache.AddToFamily<Cover>(index.folder(), path);
    return ReadingOwn(path, [&] { return Decode(ReadSection(io.store, path, ref.section)); });
  });
}

std::string Cover::Encode() const {
  std::string out;
  PutVarint(out, stems.size());
  for (const std::string& stem : stems) PutString(out, stem);
  PutVarint(out, groups.size());
  for (const auto& [key, group] : groups) {
    PutString(out, key);
    for (const uint64_t number : {group.totals.files, group.totals.rows, group.totals.bytes}) PutVarint(out, number);
    PutVarint(out, group.spans.size());
    for (const GroupCover::Span& span : group.spans) {
      for (const uint32_t number : {span.run, span.first_file, span.count}) PutVarint(out, number);
    }
  }
  return out;
}

size_t Cover::MemoryBytes() const {
  constexpr size_t kBytesPerGroup = 224;
  size_t bytes = 0;
  for (const auto& [key, group] : groups) bytes += kBytesPerGroup + (group.spans.size() * sizeof(GroupCover::Span));
  return bytes;
}

}  // namespace lakedex
