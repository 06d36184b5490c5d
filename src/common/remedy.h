#pragma once

#include <cstdint>
#include <string>

namespace lakedex {

// What a message tells its reader to use. Each front end has its own name for it: see Host::Spell.
struct Remedy {
  enum class Step : uint8_t {
    kRefresh,
    kRelocate,
    kOptimize,
    kRepair,
    kRestore,
    kList,
    kPurgeTable,
    kClearUsage,
    kSetting
  };

  Step step;
  // The index; or the setting, without its prefix.
  std::string subject;
};

// As the command line and DuckDB have it.
std::string SpellAsCommand(const Remedy& remedy);

}  // namespace lakedex
