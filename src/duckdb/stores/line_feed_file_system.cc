#include "duckdb/stores/line_feed_file_system.h"

#include "common/text.h"

namespace lakedex::duck {
namespace {

constexpr std::string_view kLineFeedPrefix = "lakedex-lf://";

struct LineFeedFile : db::FileHandle {
  LineFeedFile(db::FileSystem& system, const std::string& name, db::FileOpenFlags opened_with,
               db::unique_ptr<db::FileHandle> source)
      : FileHandle(system, name, opened_with), original(std::move(source)) {}

  void Close() override { original->Close(); }

  db::unique_ptr<db::FileHandle> original;
  bool follows_return = false;
};

class LineFeedFileSystem : public db::FileSystem {
 public:
  std::string GetName() const override { return "LakedexLineFeedFileSystem"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(kLineFeedPrefix); }
  bool CanSeek() override { return false; }
  bool OnDiskFile(db::FileHandle& /*file*/) override { return false; }
  bool FileExists(const std::string& /*path*/, db::optional_ptr<db::FileOpener> /*opener*/) override { return true; }
  db::vector<db::OpenFileInfo> Glob(const std::string& path, db::FileOpener* /*opener*/) override { return {path}; }
  int64_t GetFileSize(db::FileHandle& file) override {
    return static_cast<int64_t>(file.Cast<LineFeedFile>().original->GetFileSize());
  }
  db::timestamp_t GetLastModifiedTime(db::FileHandle& /*file*/) override { return db::timestamp_t(0); }

  // Through the connection's own file system, whose settings say what it may read.
  db::unique_ptr<db::FileHandle> OpenFile(const std::string& path, db::FileOpenFlags flags,
                                          db::optional_ptr<db::FileOpener> opener) override {
    auto context = db::FileOpener::TryGetClientContext(opener);
    if (!context || flags.OpenForWriting()) throw db::IOException("Only lakedex opens %s", path);
    auto original = db::FileSystem::GetFileSystem(*context).OpenFile(
        PercentDecoded(path.substr(kLineFeedPrefix.size())),
        db::FileFlags::FILE_FLAGS_READ | db::FileCompressionType::AUTO_DETECT);
    return db::make_uniq<LineFeedFile>(*this, path, flags, std::move(original));
  }

  void Reset(db::FileHandle& handle) override {
    auto& file = handle.Cast<LineFeedFile>();
    file.original->Reset();
    file.follows_return = false;
  }

  using FileSystem::Read;
  int64_t Read(db::FileHandle& handle, void* buffer, int64_t size) override {
    auto& file = handle.Cast<LineFeedFile>();
    char* const out = static_cast<char*>(buffer);
    int64_t kept = 0;
    for (int64_t read = 0; kept < size && (read = file.original->Read(out + kept, size - kept)) > 0;) {
      for (const char letter : std::span(out + kept, read)) {
        const bool ends_pair = std::exchange(file.follows_return, letter == '\r') && letter == '\n';
        if (!ends_pair) out[kept++] = letter == '\r' ? '\n' : letter;
      }
    }
    return kept;
  }
};

}  // namespace

void RegisterLineFeedFileSystem(db::DatabaseInstance& instance) {
  instance.GetFileSystem().RegisterSubSystem(db::make_uniq<LineFeedFileSystem>());
}

// All of it is encoded, so that nothing passes for a wildcard or for the extension of a compression.
std::string WithLineFeeds(const std::string& path) {
  std::string encoded(kLineFeedPrefix);
  for (const char letter : path) encoded += "%" + Hex(static_cast<uint8_t>(letter), 2);
  return encoded;
}

}  // namespace lakedex::duck
