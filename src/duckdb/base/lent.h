#pragma once

#include <atomic>
#include <optional>

#include "common/json.h"

namespace lakedex::duck {

// A service that needs a library which only the host language has. The question and the answer are JSON objects. It is
// called on any thread, and calls `give` once before it returns.
using LentFunction = void (*)(const char* question, const char* bytes, uint64_t size, void* asker,
                              void (*give)(void* asker, const char* answer));

class LentService {
 public:
  // python/lakedex/_azure.py and _catalogs.py say what each is asked.
  static LentService& AzureWriter();
  static LentService& Catalogs();

  // Null takes it back.
  void Lend(LentFunction function) { function_ = function; }
  // Nothing if no host has lent it.
  std::optional<JsonDocument> Ask(const JsonObject& question, std::string_view bytes = {}) const;

 private:
  std::atomic<LentFunction> function_ = nullptr;
};

}  // namespace lakedex::duck
