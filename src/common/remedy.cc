#include "common/remedy.h"

#include "common/text.h"

namespace lakedex {

std::string SpellAsCommand(const Remedy& remedy) {
  using enum Remedy::Step;
  const auto command = [](const auto&... words) { return Concat("`lakedex ", words..., "`"); };
  switch (remedy.step) {
    case kRefresh:
      return command("refresh ", remedy.subject);
    case kRelocate:
      return command("refresh ", remedy.subject, " --source NEW_PATH");
    case kOptimize:
      return command("optimize ", remedy.subject);
    case kRepair:
      return command("verify ", remedy.subject, " --repair");
    case kRestore:
      return command("restore ", remedy.subject);
    case kList:
      return command("list");
    case kPurgeTable:
      return command("purge --source");
    case kClearUsage:
      return command("usage --clear");
    case kSetting:
      break;
  }
  return "lakedex_" + remedy.subject;
}

}  // namespace lakedex
