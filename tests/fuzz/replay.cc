// Feeds stored inputs to the fuzz targets, without libFuzzer. Each folder has a subfolder for each target.
// Every seed must be accepted, or fuzzing would start from inputs that reach nothing.

#include <filesystem>
#include <iostream>

#include "storage/local_store.h"
#include "targets/targets.h"

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: lakedex_replay SEEDS CASES\n";
    return 2;
  }
  int passed = 0;
  int failed = 0;
  for (const char* folder : {arguments[1], arguments[2]}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (!entry.is_regular_file()) continue;
      std::string problem;
      try {
        const std::string target = entry.path().parent_path().filename();
        const std::string refusal = lakedex::fuzz::Feed(target, lakedex::LocalStore().Read(entry.path()));
        if (folder == arguments[1]) problem = refusal;
      } catch (const std::exception& exception) {
        problem = exception.what();
      }
      if (!problem.empty()) std::cout << entry.path().string() << ": " << problem << "\n";
      ++(problem.empty() ? passed : failed);
    }
  }
  std::cout << "replay: " << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
}
