#pragma once

#include "support/memory_store.h"
#include "table/io.h"

namespace lakedex::fuzz {

// Several files in one input, under kRoot: each is a line "==> name", and its bytes. As a host it makes up rows.
class Folder : public Host {
 public:
  static constexpr const char* kRoot = "/lake";

  explicit Folder(std::string_view input);
  Io io() { return {store_, cache_, *this, known_damage_}; }

  void ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy on_missing,
                const RowVisitor& visit) override;
  void ReadAsJson(const DataFile& file, const std::vector<Field>& columns,
                  const std::function<void(std::string_view)>& visit) override;
  FileDescription Describe(const DataFile& /*file*/) override { return {{{.name = "add"}}}; }
  Field CommonType(const Field& left, const Field& /*right*/) override { return left; }
  void Warn(const std::string& /*cause*/, const std::string& /*message*/) override {}
  void CheckInterrupt() override {}
  size_t threads() override { return 1; }

 private:
  testing::MemoryStore store_;
  Cache cache_;
  KnownDamage known_damage_;
};

// A value that a scalar column can hold.
Scalar ValueFor(const Field& column, int number);

}  // namespace lakedex::fuzz
