#include "duckdb/stores/azure_store.h"

#include <algorithm>
#include <ranges>

#include "common/hash.h"
#include "common/parallel.h"
#include "common/random.h"
#include "duckdb/base/lent.h"
#include "duckdb/base/settings.h"
#include "duckdb/stores/azure_access.h"
#include "storage/azure_url.h"
#include "storage/path.h"

namespace lakedex::duck {
namespace {

using AzureConditionSeen = CachedText<struct AzureConditionSeenTag>;

// DuckDB gives no ETag, and Azure's times are in seconds.
FileInfo BlobInfo(uint64_t size, db::timestamp_t modified) {
  // The rest of that second, and as much for the difference of the clocks.
  constexpr int64_t kUnsettledMs = 2000;
  const int64_t modified_ms = modified.value / 1000;
  return {.size = size,
          .modified_ms = modified_ms,
          .version = Concat(size, " ", modified_ms / 1000),
          .settled_ms = modified_ms + kUnsettledMs};
}

// `code` is Azure's name for the error.
[[noreturn]] void FailOnAzure(std::string_view action, const std::string& path, const std::string& code) {
  if (code == "BlobNotFound" || code == "PathNotFound") {
    Fail(ErrorKind::kNotFound, "Cannot ", action, " ", Quote(path), ": there is no such blob.");
  }
  const bool lacks_container = code == "ContainerNotFound" || code == "FilesystemNotFound";
  const bool is_refusal = code.find("Auth") != std::string::npos || code.find("Permi") != std::string::npos;
  Fail(ErrorKind::kStorage, "Cannot ", action, " ", Quote(path), ": Azure answered ", code, ". ",
       lacks_container ? "Check the container's name, or create it."
       : is_refusal    ? "Check the credentials of CREATE SECRET (TYPE azure, …), and their roles on the container."
                       : "If it keeps failing, check the account and the network.");
}

// DuckDB's extension gives Azure's code only within its message.
template <typename Work>
auto AskingAzure(std::string_view action, const std::string& path, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& exception) {
    const db::ErrorData error(exception);
    if (error.Type() == db::ExceptionType::INTERRUPT) Fail(ErrorKind::kInterrupted, "Interrupted.");
    std::string_view message = error.RawMessage();
    for (const std::string_view before : {" failed with code '", " failed with "}) {
      const size_t at = message.rfind(before);
      if (at == std::string_view::npos) continue;
      const std::string_view rest = message.substr(at + before.size());
      const std::string code(rest.substr(0, rest.find_first_of("' ")));
      FailOnAzure(action, path, code.empty() ? "with an error" : code);
    }
    if (message.starts_with("404 The specified path")) FailOnAzure(action, path, "PathNotFound");
    // A URL's query may hold a signature.
    Fail(ErrorKind::kStorage, "Cannot ", action, " ", Quote(path), ": ",
         message.substr(0, message.find_first_of("?\n")));
  }
}

}  // namespace

struct AzureStore::OpenBlob {
  db::unique_ptr<db::FileHandle> file;
  FileInfo info;

  // Each has its own client.
  static size_t MemoryBytes() { return 32 << 10; }
};

struct AzureStore::Reply {
  // Empty if the change was made.
  std::string code;
  // Whether some attempt may have had its effect without our learning of it.
  bool is_doubtful = false;

  bool is_taken() const { return code == "BlobAlreadyExists" || code == "ConditionNotMet"; }
};

FileInfo AzureStore::InfoOf(const db::OpenFileInfo& listed) {
  const auto& facts = listed.extended_info->options;
  return BlobInfo(facts.at("file_size").GetValue<uint64_t>(), facts.at("last_modified").GetValue<db::timestamp_t>());
}

std::shared_ptr<const AzureStore::OpenBlob> AzureStore::Open(const std::string& path,
                                                             std::optional<uint64_t> least_bytes) {
  return AskingAzure("read", path, [&] {
    std::unique_lock lock(mutex_);
    const AzureAccess access(context_, path);
    lock.unlock();
    const std::string key = Digest128(access.credentials.Text()) + access.url;
    auto known = least_bytes ? cache_.Find<OpenBlob>(key) : nullptr;
    if (known && known->info.size >= *least_bytes) return known;
    ++StatementState::Of(context_)->requests;
    auto blob = std::make_shared<OpenBlob>();
    blob->file = db::FileSystem::GetFileSystem(context_).OpenFile(
        access.url, db::FileFlags::FILE_FLAGS_READ | db::FileFlags::FILE_FLAGS_PARALLEL_ACCESS);
    blob->info = BlobInfo(blob->file->GetFileSize(), blob->file->file_system.GetLastModifiedTime(*blob->file));
    cache_.PutExpendable<OpenBlob>(key, blob);
    return std::shared_ptr<const OpenBlob>(blob);
  });
}

std::string AzureStore::ReadFrom(const OpenBlob& blob, const std::string& path, uint64_t offset, uint64_t size) {
  if (size > blob.info.size || offset > blob.info.size - size) {
    Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it ends too early");
  }
  std::string bytes(size, '\0');
  if (size == 0) return bytes;
  ++StatementState::Of(context_)->requests;
  AskingAzure("read", path, [&] { blob.file->Read(bytes.data(), size, offset); });
  return bytes;
}

std::optional<FileInfo> AzureStore::Stat(const std::string& path) {
  if (AzureUrl(path).key.empty()) return std::nullopt;
  try {
    FileInfo info = Open(path, std::nullopt)->info;
    // With a hierarchical namespace, a folder shows as an empty blob.
    info.is_folder = info.size == 0 && !Entries(path, "**").empty();
    return info;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
}

std::string AzureStore::Read(const std::string& path) {
  const auto blob = Open(path, std::nullopt);
  RequireMetadataSize(path, blob->info.size);
  return ReadFrom(*blob, path, 0, blob->info.size);
}

std::string AzureStore::ReadRange(const std::string& path, uint64_t offset, uint64_t size) {
  return ReadFrom(*Open(path, offset + size), path, offset, size);
}

std::vector<StoredFile> AzureStore::Entries(const std::string& folder, std::string_view pattern) {
  const std::string key = AzureUrl(folder).key;
  const std::string prefix = key.empty() ? "" : key + "/";
  std::vector<StoredFile> entries;
  try {
    AskingAzure("list", folder, [&] {
      std::unique_lock lock(mutex_);
      std::string url = AzureAccess(context_, folder + "/").url;
      lock.unlock();
      // A glob cannot quote these, so it finds too much.
      std::ranges::replace_if(url, [](char c) { return c == '[' || c == '\\'; }, '*');
      ++StatementState::Of(context_)->requests;
      const std::string glob = Concat(url, url.ends_with('/') ? "" : "/", pattern);
      for (const db::OpenFileInfo& file : db::FileSystem::GetFileSystem(context_).Glob(glob)) {
        const std::string listed = AzureUrl(file.path).key;
        if (listed.size() <= prefix.size() || !listed.starts_with(prefix) || listed.ends_with('/')) continue;
        const std::string name = listed.substr(prefix.size());
        entries.push_back({name, Concat(folder, "/", name), InfoOf(file)});
      }
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  std::ranges::sort(entries, {}, &StoredFile::name);
  // With a hierarchical namespace, a folder is listed as an empty blob.
  for (StoredFile& entry : entries) {
    if (entry.info.size > 0) continue;
    const auto within = std::ranges::lower_bound(entries, entry.name + "/", {}, &StoredFile::name);
    entry.info.is_folder = within != entries.end() && within->name.starts_with(entry.name + "/");
  }
  return entries;
}

std::vector<std::string> AzureStore::List(const std::string& folder) {
  std::set<std::string> names;
  for (const StoredFile& entry : Entries(folder, "**")) names.insert(entry.name.substr(0, entry.name.find('/')));
  return {names.begin(), names.end()};
}

std::vector<StoredFile> AzureStore::ListFiles(const std::string& folder, const Listing& listing) {
  std::vector<StoredFile> files = Entries(folder, listing.prefix.empty() ? "**" : listing.prefix + "*");
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || file.name <= listing.after || file.name.find('/') != std::string::npos;
  });
  files.resize(std::min(files.size(), listing.limit));
  if (listing.wanted) std::erase_if(files, [&](const StoredFile& file) { return !listing.wanted(file.name); });
  return files;
}

std::vector<StoredFile> AzureStore::ListTree(const std::string& folder, size_t depth, const NameTest& wanted) {
  std::vector<StoredFile> files = Entries(folder, "**");
  std::erase_if(files, [&](const StoredFile& file) {
    return file.info.is_folder || Split(file.name, '/').size() > depth || !wanted(file.name);
  });
  return files;
}

AzureStore::Reply AzureStore::Change(std::string_view action, const std::string& path, std::string_view bytes) {
  const AzureUrl url(path);
  JsonObject question;
  question.Add("action", action).Add("host", url.host).Add("container", url.container).Add("key", url.key);
  std::unique_lock lock(mutex_);
  question.Add("credentials", AzureAccess(context_, path).credentials);
  lock.unlock();
  const auto answer = LentService::AzureWriter().Ask(question, bytes);
  if (!answer || !answer->root()["unavailable"].is_null()) {
    Fail(ErrorKind::kUnsupported, "Cannot change ", Quote(path), ": a home on Azure is written with Microsoft's ",
         "library for Python. Run this from Python or the command line, after: pip install azure-storage-blob ",
         "azure-identity");
  }
  const Json reply = answer->root();
  if (!reply["problem"].is_null()) {
    Fail(ErrorKind::kStorage, "Cannot change ", Quote(path), ": ", reply["problem"].Text());
  }
  return {reply["code"].String(), reply["doubtful"].Boolean()};
}

void AzureStore::RequireConditionalWrites(const std::string& path) {
  const std::scoped_lock lock(probe_mutex_);
  const AzureUrl url(path);
  cache_.GetOrLoad<AzureConditionSeen>(Concat(url.host, "/", url.container), [&] {
    const std::string scratch = Concat(ParentOf(path), "/", RandomToken(), ".tmp");
    const Reply first = Change("create", scratch, "1");
    if (!first.code.empty() && !first.is_taken()) FailOnAzure("write", path, first.code);
    const Reply second = Change("create", scratch, "2");
    Remove(scratch);
    if (second.code.empty()) FailWithoutConditionalWrites(Quote(url.container), "If-None-Match");
    if (!second.is_taken()) FailOnAzure("write", path, second.code);
    return AzureConditionSeen();
  });
}

void AzureStore::Write(const std::string& path, std::string_view bytes) {
  RequireConditionalWrites(path);
  if (const Reply reply = Change("put", path, bytes); !reply.code.empty()) FailOnAzure("write", path, reply.code);
}

PutResult AzureStore::PutIfAbsent(const std::string& path, std::string_view bytes) {
  RequireConditionalWrites(path);
  const Reply reply = Change("create", path, bytes);
  if (reply.code.empty()) return PutResult::kCreated;
  // The name may be taken by this very request, if a proxy repeated it. The caller's reading tells.
  if (reply.is_doubtful || reply.is_taken()) return PutResult::kUnknown;
  FailOnAzure("write", path, reply.code);
}

void AzureStore::Remove(const std::string& path) {
  const Reply reply = Change("remove", path);
  if (!reply.code.empty() && reply.code != "BlobNotFound") FailOnAzure("remove", path, reply.code);
}

void AzureStore::RemoveFolder(const std::string& folder) {
  const std::vector<StoredFile> entries = Entries(folder, "**");
  ParallelFor(kRequestsAtOnce, entries.size(), [&](size_t i) {
    if (!entries[i].info.is_folder) Remove(entries[i].path);
  });
  for (const StoredFile& entry : entries | std::views::reverse) {
    if (entry.info.is_folder) Remove(entry.path);
  }
  Remove(folder);
}

}  // namespace lakedex::duck
