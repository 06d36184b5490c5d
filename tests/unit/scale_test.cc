#include <catch.hpp>

#include <random>

#include "support/lake.h"

namespace lakedex::testing {
namespace {

using Names = std::map<std::string, std::string>;

Names NamesIn(const HomeState& state) {
  Names names;
  for (const auto& [name, registration] : state.indexes()) names[name] = registration.id;
  return names;
}

TEST_CASE("a home of many indexes has a log of nearly linear size, which every reader replays alike") {
  constexpr int kEntries = 2000;
  Lake lake;
  const Process writer(lake);
  const Process lagging(lake);
  const Home& home = writer.work.home;
  std::mt19937 random(1);
  Names expected;
  for (int number = 0; number < kEntries; ++number) {
    HomeChange change;
    const std::string name = Concat("i", random() % 4 == 0 ? random() % (number + 1) : number);
    if (expected.contains(name) && random() % 2 == 0) {
      change.remove_name = name;
      expected.erase(name);
    } else {
      change.add = {name, expected[name] = Home::NewId(name), name};
    }
    home.Commit(writer.work.io, [&](const HomeState& /*state*/) { return change; });
    if (number % 50 == 0) REQUIRE(NamesIn(*home.Read(lagging.work.io)) == expected);
    if (number % 170 == 0) REQUIRE(NamesIn(*home.Read(Process(lake).work.io)) == expected);
  }
  size_t listed = 0;
  for (const auto& [path, file] : lake.store.files) {
    if (path.starts_with(home.log_folder())) listed += Split(file.bytes, '{').size();
  }
  // A full list in every checkpoint would make it about 16 for each entry.
  CHECK(listed < 8 * kEntries);

  SECTION("a remote home is replayed alike") {
    const Home remote("s3://bucket/home");
    for (int number = 0; number < kEntries; ++number)
      lake.store.Write(Log(remote.log_folder()).PathOf(number), lake.store.Read(Log(home.log_folder()).PathOf(number)));
    CHECK(NamesIn(*remote.Read(Process(lake).work.io)) == expected);
  }

  SECTION("a checkpoint after a repair does not lead back to the damage") {
    std::vector<Registration> all;
    const auto before = home.Read(writer.work.io);
    for (const auto& [name, registration] : before->indexes()) all.push_back(registration);
    lake.store.files.at(Log(home.log_folder()).PathOf(1024)).bytes = "damaged";
    CHECK_THROWS(home.Read(Process(lake).work.io));
    home.Reset(writer.work.io, all);
    for (int i = 0; i < 130; ++i)
      home.Commit(writer.work.io, [](const HomeState& /*state*/) { return HomeChange{.remove_name = "none"}; });
    CHECK(NamesIn(*home.Read(Process(lake).work.io)) == expected);
  }
}

}  // namespace
}  // namespace lakedex::testing
