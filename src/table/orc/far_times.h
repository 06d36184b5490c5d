#pragma once

#include <map>
#include <memory>

#include "storage/store.h"

namespace lakedex::orc {

// Arrow reads ORC's timestamps as nanoseconds, which reach only from 1677 to 2262. A timestamp is stored as two
// streams, of seconds and of fractions. So Arrow is shown a footer in which the columns with times beyond that range
// are integers, and gives their seconds, NULLs and nesting. The fractions are read here.
class FarTimes {
 public:
  // What one stripe has besides the seconds. The file's FarTimes must outlive it.
  class Stripe {
   public:
    Stripe(const FarTimes& file, size_t number);

    // Seconds count from the start of 2015 in this zone; but for instants, in UTC.
    std::string zone() const;
    // In nanoseconds, for the column's first `count` values that are not NULL.
    std::vector<int64_t> Fractions(uint64_t column, size_t count) const;

   private:
    const FarTimes& file_;
    uint64_t offset_ = 0;
    std::string footer_;
  };

  // Null if the file's statistics show no such time. `store` must outlive it.
  static std::unique_ptr<FarTimes> Find(Store& store, const std::string& path, uint64_t size);

  // The columns, by their ids in ORC; each with whether it holds instants rather than local times.
  const std::map<uint64_t, bool>& columns() const { return columns_; }
  bool is_from_java() const { return is_from_java_; }
  // Of the file as Arrow is to see it.
  uint64_t size() const { return footer_offset_ + tail_.size(); }
  std::string Read(uint64_t offset, uint64_t size) const;

 private:
  FarTimes(Store& store, std::string path) : store_(store), path_(std::move(path)) {}

  std::string Unpacked(std::string_view stream) const;
  std::string Packed(std::string_view plain) const;

  Store& store_;
  std::string path_;
  uint64_t compression_ = 0;
  uint64_t block_bytes_ = 0;
  uint64_t footer_offset_ = 0;
  // Takes the place of all from the footer on.
  std::string tail_;
  std::vector<std::string> stripes_;
  std::map<uint64_t, bool> columns_;
  bool is_from_java_ = false;
};

}  // namespace lakedex::orc
