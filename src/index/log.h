#pragma once

#include <optional>
#include <string>

#include "common/json.h"
#include "index/features.h"
#include "index/section.h"

namespace lakedex {

// The highest version that this release reads. Version 2 is version 1 with a list of required features.
constexpr int64_t kFormatVersion = 2;

// A JSON object with the format version and a checksum around it. A file that requires no feature is of version 1.
std::string Seal(const JsonObject& body, const Features& required = {});

// A sealed file that has been checked.
class Sealed {
 public:
  // Fails with kCorrupt, or with kUnsupported for a newer format or a feature that this release lacks.
  Sealed(const std::string& path, std::string_view text);
  Json body() const { return document_.root()["body"]; }

 private:
  JsonDocument document_;
};

// Reads a sealed file, and gives what `parse` makes of its body. Fails with kIndexDamaged.
template <typename Parse>
auto ReadSealed(Store& store, const std::string& path, const Parse& parse) {
  return ReadingOwn(path, [&] { return parse(Sealed(path, store.Read(path)).body()); });
}

// Sealed entries, numbered from 0 without gaps, that are never changed or removed.
class Log {
 public:
  explicit Log(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  std::string PathOf(int64_t number) const;
  // The last entry's number, or -1. It looks only past `known`, which is -1 or an entry that exists.
  int64_t Last(Store& store, int64_t known) const;

  struct Tail {
    int64_t last = -1;
    // The versions of two entries' files, which show whether the log was removed and made anew.
    std::string known_version;
    std::string last_version;
  };
  Tail TailFrom(Store& store, int64_t known) const;

  enum class Outcome : uint8_t { kCommitted, kLost, kUnknown };
  // `body` must hold something that no other writer's does. If this throws, nothing was committed.
  Outcome Append(Store& store, int64_t number, const JsonObject& body, const Features& required = {}) const;
  [[noreturn]] void FailUnknown(int64_t number) const;

 private:
  int64_t Probe(Store& store, int64_t known) const;
  std::string VersionOf(Store& store, int64_t number) const;

  std::string folder_;
};

}  // namespace lakedex
