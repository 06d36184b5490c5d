#include "duckdb/base/lent.h"

namespace lakedex::duck {

LentService& LentService::AzureWriter() {
  static LentService service;
  return service;
}

LentService& LentService::Catalogs() {
  static LentService service;
  return service;
}

std::optional<JsonDocument> LentService::Ask(const JsonObject& question, std::string_view bytes) const {
  const LentFunction function = function_;
  if (function == nullptr) return std::nullopt;
  std::string answer = "{}";
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows
  function(question.Text().c_str(), bytes.data(), bytes.size(), &answer,
           [](void* asker, const char* text) { *static_cast<std::string*>(asker) = text; });
  return JsonDocument(answer);
}

}  // namespace lakedex::duck
