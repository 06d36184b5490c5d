#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "index/definition.h"
#include "index/features.h"
#include "index/section.h"

namespace lakedex {

// An index's files are named "<token>-<n>", the stem, and then "." or "-" and more. The token is their writer's.
std::string_view StemOf(std::string_view file_name);
std::string_view TokenOf(std::string_view file_name);

// How far the pages of a run's data files have been looked for. Logs store these numbers.
enum class Mapped : uint8_t { kNo = 0, kByFooters = 1, kFully = 2 };

struct PageMapsRef {
  std::string stem;
  // In "<stem>.pages".
  Section header;
  // Of all its files.
  uint64_t bytes = 0;
};

struct RunRef {
  std::string stem;
  // In "<stem>.run".
  Section header;
  uint64_t rows = 0;
  uint64_t leaves = 0;
  // Of all its files.
  uint64_t bytes = 0;
  // Whether it is known that its header names any calendar that it needs, and that ORC's columns were read by name.
  bool is_checked = false;
  Features required;
  // These two change while the run stays. So read them from a state, and not from an open Run.
  Mapped mapped = Mapped::kNo;
  // Nothing if no file has a map.
  std::optional<PageMapsRef> pages;
};

struct CoverRef {
  std::string stem;
  Section section;
};

enum class Status : uint8_t {
  kActive,
  kDeleted,
  // Being removed for good.
  kGone,
};

// One entry of an index's log: the whole state, so that a reader needs no other.
struct IndexState {
  // In `revoked`: every writer that began before this entry.
  static constexpr std::string_view kAllWriters = "*";

  int64_t number = -1;
  std::string token;
  int64_t time_ms = 0;
  std::string operation;
  int64_t version = 0;
  Status status = Status::kActive;
  Definition definition;
  std::optional<int64_t> snapshot_id;
  int64_t snapshot_time_ms = 0;
  // Oldest first. Of the runs that list a data file, the last one that can be read owns it.
  std::vector<RunRef> runs;
  std::optional<CoverRef> cover;
  // The tokens of writers that may not commit after this entry.
  std::vector<std::string> revoked;
  // The files of earlier entries may be gone.
  int64_t retained_from = 0;
  // The last entry with a run that this one lacks, or -1. No entry between the two can cover more than this one.
  int64_t last_with_other_runs = -1;

  uint64_t Bytes() const;
  Features RequiredFeatures() const;
  std::set<std::string, std::less<>> Stems() const;

  JsonObject ToJson() const;
  static IndexState FromJson(int64_t number, const Json& json);
  size_t MemoryBytes() const;
};

}  // namespace lakedex
