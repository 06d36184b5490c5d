// Writes a small table into a folder, indexes it, and looks up one key.

#include <lakedex.h>

#include <filesystem>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace {

void Check(lakedex_code code) {
  if (code != LAKEDEX_OK) throw std::runtime_error(lakedex_last_error());
}

auto NewValues() {
  lakedex_values* values = nullptr;
  Check(lakedex_values_new(&values));
  return std::unique_ptr<lakedex_values, decltype(&lakedex_values_free)>(values, lakedex_values_free);
}

auto Open(const std::string& home) {
  const auto options = NewValues();
  lakedex_add_text(options.get(), "home", home.c_str());
  lakedex_connection* connection = nullptr;
  Check(lakedex_open(nullptr, options.get(), &connection));
  return std::unique_ptr<lakedex_connection, decltype(&lakedex_close)>(connection, lakedex_close);
}

template <typename Arrow>
struct Released : Arrow {
  Released() : Arrow{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

// Prints a query's only column, a text that is never NULL. Any Arrow library can read the stream too.
void Print(lakedex_connection* connection, const char* sql, const lakedex_values* parameters) {
  Released<ArrowArrayStream> stream;
  Check(lakedex_query(connection, sql, parameters, &stream));
  while (true) {
    Released<ArrowArray> batch;
    if (stream.get_next(&stream, &batch) != 0) throw std::runtime_error(stream.get_last_error(&stream));
    if (batch.release == nullptr) return;
    const ArrowArray& column = *batch.children[0];
    const auto* offsets = static_cast<const int32_t*>(column.buffers[1]) + column.offset;
    const auto* letters = static_cast<const char*>(column.buffers[2]);
    for (int64_t row = 0; row < batch.length; ++row) {
      std::cout << std::string_view(letters + offsets[row], offsets[row + 1] - offsets[row]) << '\n';
    }
  }
}

void Demonstrate(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  std::filesystem::current_path(folder);
  const auto connection = Open("indexes");
  Check(lakedex_query(connection.get(),
                      "COPY (SELECT range AS id, 'name-' || range AS name, range % 20 AS part FROM range(200000)) "
                      "TO 'events' (FORMAT parquet, PARTITION_BY part, OVERWRITE_OR_IGNORE)",
                      nullptr, nullptr));

  const auto options = NewValues();
  lakedex_add_text(options.get(), "keys", "id");
  lakedex_add_text(options.get(), "include", "name");
  lakedex_add_bool(options.get(), "replace", true);
  Check(lakedex_create_index(connection.get(), "by_id", "events", options.get(), nullptr));

  const auto key = NewValues();
  lakedex_add_int64(key.get(), nullptr, 4242);
  Print(connection.get(), "SELECT name FROM lakedex_scan('events') WHERE id = ?", key.get());

  const auto query = NewValues();
  lakedex_add_text(query.get(), nullptr, "SELECT name FROM lakedex_scan('events') WHERE id = 4242");
  Print(connection.get(), "SELECT 'Index used: ' || unnest(indexes_used) FROM lakedex_explain(?)", query.get());
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "Usage: lookup FOLDER\n";
    return 2;
  }
  try {
    Demonstrate(arguments[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
