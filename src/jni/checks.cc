#include "jni/commands.h"
#include "jni/wire.h"
#include "maintenance/integrity.h"

namespace lakedex::jni {

std::optional<std::vector<std::string>> JvmEngine::CheckOnWorkers(std::span<const LeafCheck> leaves) {
  constexpr uint64_t kUsualPageBytes = 2 << 10;
  constexpr uint64_t kBytesPerTask = uint64_t{1} << 30;
  uint64_t bytes = 0;
  for (const LeafCheck& leaf : leaves) bytes += leaf.file.size;
  if (leaves.empty() || bytes / kUsualPageBytes < driver_pages_) return std::nullopt;
  std::vector<std::string> items;
  for (const LeafCheck& leaf : leaves) {
    std::string& item = items.emplace_back();
    PutString(item, leaf.path);
    leaf.file.Encode(item);
    PutString(item, leaf.directory_path);
    leaf.directory.Encode(item);
  }
  const auto answer =
      Spread("check_leaves", leaves.front().path, "", items, std::max(executor_cores_, bytes / kBytesPerTask));
  if (!answer) return std::nullopt;
  std::vector<std::string> problems;
  for (ByteReader in(*answer); !in.done();) problems.push_back(ReadText(in));
  return problems;
}

std::string CheckLeaves(const Io& io, ByteReader& in) {
  const std::vector<LeafCheck> leaves = ReadList(in, [](ByteReader& list) {
    ByteReader item(list.String());
    return LeafCheck{ReadText(item), Section::Decode(item), ReadText(item), Section::Decode(item)};
  });
  std::string out;
  for (const std::string& problem : ProblemsOf(io, leaves)) PutString(out, problem);
  return out;
}

}  // namespace lakedex::jni
