#include "capi/extension.h"

#include <dlfcn.h>

#include <filesystem>
#include <mutex>

#include "capi/failure.h"

namespace lakedex::capi {
namespace {

std::recursive_mutex handler_mutex;
void (*warning_handler)(const char*, void*) = nullptr;
void* warning_context = nullptr;

void Warn(const char* message) {
  const std::scoped_lock lock(handler_mutex);
  if (warning_handler != nullptr) warning_handler(message, warning_context);
}

// Found when the library is loaded, since the loader's path may be relative to that moment's working folder.
const std::filesystem::path kLibraryFolder = [] {
  Dl_info library{};
  if (dladdr(&handler_mutex, &library) == 0) return std::filesystem::path();
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).parent_path();
}();

std::string ExtensionFile() {
  // An installation keeps it in a folder of its own. The build and the .NET package do not.
  for (const auto& folder : {kLibraryFolder / "lakedex", kLibraryFolder}) {
    const std::filesystem::path file = folder / "lakedex.duckdb_extension";
    if (std::error_code ignored; std::filesystem::exists(file, ignored)) return file;
  }
  throw Failure(LAKEDEX_STORAGE, "lakedex.duckdb_extension is neither in ", Quote(kLibraryFolder.string()),
                " nor in its folder lakedex. Keep it with liblakedex.so, as it was installed.");
}

}  // namespace

void RequireOurDuckDB() {
  const std::string_view found = duckdb_library_version();
  if (found == "v" LAKEDEX_DUCKDB_VERSION) return;
  throw Failure(LAKEDEX_UNSUPPORTED, "This process has loaded the libduckdb.so of DuckDB ", found,
                ", but lakedex's library needs v" LAKEDEX_DUCKDB_VERSION ". Use the one that comes with lakedex.");
}

void LoadExtension(const std::shared_ptr<Session>& session) {
  const std::string file = ExtensionFile();
  Run(session, "LOAD " + Quoted(file, '\''));
  // Like DuckDB, this never unloads it.
  void* extension = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* set_handler = extension == nullptr ? nullptr : dlsym(extension, "lakedex_set_warning_handler");
  if (set_handler == nullptr) throw Failure(LAKEDEX_STORAGE, Quote(file), " is damaged. Install lakedex again.");
  reinterpret_cast<void (*)(void (*)(const char*))>(set_handler)(Warn);
}

}  // namespace lakedex::capi

using namespace lakedex::capi;

void lakedex_on_warning(void (*handler)(const char* message, void* context), void* context) {
  const std::scoped_lock lock(handler_mutex);
  warning_handler = handler;
  warning_context = context;
}

const char* lakedex_version() {
  return LAKEDEX_VERSION;
}
