#include "table/files/hive.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "common/calendar.h"
#include "storage/path.h"

namespace lakedex::files {
namespace {

using Folders = std::map<std::string_view, std::string_view>;

Folders FoldersOf(std::string_view path) {
  Folders folders;
  for (const std::string_view part : Split(ParentOf(path), '/')) {
    const auto halves = Split(part, '=');
    if (halves.size() == 2 && !halves.front().empty()) folders.emplace(halves.front(), halves.back());
  }
  return folders;
}

bool MeansNull(std::string_view text) {
  return text == "__HIVE_DEFAULT_PARTITION__" || AsciiLower(text) == "null";
}

TypeKind KindOf(std::string_view text) {
  if (const auto number = ParseInteger(text); number && std::to_string(*number) == text) return TypeKind::kLong;
  return DayOfIsoDate(text) ? TypeKind::kDate : TypeKind::kString;
}

Scalar ValueOf(std::string_view text, TypeKind kind) {
  if (MeansNull(text)) return {};
  if (kind == TypeKind::kString) return Scalar::Bytes(PercentDecoded(text));
  return Scalar::Integer((kind == TypeKind::kDate ? DayOfIsoDate(text) : ParseInteger(text)).value_or(0));
}

}  // namespace

std::vector<Partition> HivePartitions(const std::vector<std::string>& paths) {
  std::vector<Folders> all;
  all.reserve(paths.size());
  for (const std::string& path : paths) {
    all.push_back(FoldersOf(path));
    if (!std::ranges::equal(std::views::keys(all.front()), std::views::keys(all.back()))) return {};
  }
  std::vector<Partition> partitions;
  for (const std::string_view key : std::views::keys(all.front())) {
    std::set<TypeKind> kinds;
    for (const Folders& folders : all) {
      if (!MeansNull(folders.at(key))) kinds.insert(KindOf(folders.at(key)));
    }
    auto& [column, values] = partitions.emplace_back();
    column = {.name = PercentDecoded(key), .kind = kinds.size() == 1 ? *kinds.begin() : TypeKind::kString};
    column.IdentifyBy(column.name);
    for (const Folders& folders : all) values.push_back(ValueOf(folders.at(key), column.kind));
  }
  return partitions;
}

}  // namespace lakedex::files
