#include "capi/failure.h"

#include <map>

#include "common/json.h"

namespace lakedex::capi {
namespace {

thread_local lakedex_code last_code = LAKEDEX_OK;
// An exception, since copying one cannot fail.
thread_local std::optional<Failure> last_failure;

lakedex_code CodeOf(std::string_view kind) {
  static const std::map<std::string_view, lakedex_code> kCodes = {{"Binder", LAKEDEX_USAGE},
                                                                  {"Catalog", LAKEDEX_NOT_FOUND},
                                                                  {"Conversion", LAKEDEX_USAGE},
                                                                  {"HTTP", LAKEDEX_STORAGE},
                                                                  {"INTERRUPT", LAKEDEX_CANCELLED},
                                                                  {"IO", LAKEDEX_STORAGE},
                                                                  {"Invalid Input", LAKEDEX_USAGE},
                                                                  {"Invalid type", LAKEDEX_USAGE},
                                                                  {"Mismatch Type", LAKEDEX_USAGE},
                                                                  {"Not implemented", LAKEDEX_UNSUPPORTED},
                                                                  {"Out of Range", LAKEDEX_USAGE},
                                                                  {"Parser", LAKEDEX_USAGE},
                                                                  {"Permission", LAKEDEX_STORAGE},
                                                                  {"Syntax", LAKEDEX_USAGE},
                                                                  {"TransactionContext", LAKEDEX_CONFLICT}};
  const auto found = kCodes.find(kind);
  return found == kCodes.end() ? LAKEDEX_ERROR : found->second;
}

// Without what DuckDB quotes of the statement, which may hold a secret.
std::string WithoutSql(std::string_view message) {
  for (const char* opening : {" at or near \"'", " at or near \"e'", " at or near \"E'"}) {
    const size_t place = message.find(opening);
    if (place != std::string_view::npos) return Concat(message.substr(0, place), " at a quoted string");
  }
  if (message.ends_with('^')) message = message.substr(0, message.rfind("\nLINE "));
  return std::string(message.substr(0, message.find_last_not_of(" \n") + 1));
}

Failure FailureOf(std::string_view kind, std::string_view message) {
  const lakedex_code code = CodeOf(kind);
  return code == LAKEDEX_CANCELLED ? Cancellation() : Failure(code, WithoutSql(message));
}

}  // namespace

Failure FailureOfDuckDB(const char* text) {
  constexpr std::string_view kAfterKind = " Error: ";
  const std::string_view error = text == nullptr ? "DuckDB failed, and gave no reason." : text;
  if (error.starts_with('{')) {  // SET errors_as_json
    const JsonDocument document(error);
    return FailureOf(document.root()["exception_type"].Text(), document.root()["exception_message"].Text());
  }
  const size_t end = error.find(kAfterKind);
  if (end == std::string_view::npos) return FailureOf("", error);
  return FailureOf(error.substr(0, end), error.substr(end + kAfterKind.size()));
}

Failure Cancellation() {
  return Failure(LAKEDEX_CANCELLED, "The call was cancelled. After lakedex_resume() the connection takes calls again.");
}

lakedex_code NoteFailure() noexcept {
  last_code = LAKEDEX_ERROR;
  try {
    try {
      throw;
    } catch (const Failure& failure) {
      last_failure = failure;
    } catch (const std::exception& exception) {
      last_failure = FailureOfDuckDB(exception.what());
    }
    last_code = last_failure->code();
  } catch (...) {
    last_failure.reset();
  }
  return last_code;
}

}  // namespace lakedex::capi

using namespace lakedex::capi;

const char* lakedex_last_error() {
  if (last_failure) return last_failure->what();
  return last_code == LAKEDEX_OK ? "" : "The call failed, probably for lack of memory.";
}

lakedex_code lakedex_last_code() {
  return last_code;
}
