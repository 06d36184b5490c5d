#include "table/hudi/file_slices.h"

#include <algorithm>

#include "common/parallel.h"
#include "storage/path.h"
#include "table/hudi/history.h"

namespace lakedex::hudi {
namespace {

struct GroupFile {
  const StoredFile* stored;
  std::string instant;
  // Of a log file.
  int64_t version = 0;
  std::string write_token;

  auto order() const { return std::tie(instant, version, write_token); }
};

struct FileGroupFiles {
  std::optional<GroupFile> base;
  std::vector<GroupFile> logs;
  // The instants that have a whole block in the logs, with the logs' names.
  std::set<std::pair<std::string, std::string>> logged;
};

using FileGroups = std::map<std::string, FileGroupFiles>;

// A base file is id_token_instant.format, and a log .id_instant.log.version_token.
void AddToGroup(const StoredFile& stored, const Properties& properties, const Timeline& timeline, FileGroups& groups) {
  const std::string_view name = NameOf(stored.name);
  const std::string_view partition = ParentOf(stored.name);
  if (const size_t log = name.rfind(".log."); name.starts_with('.') && log != std::string_view::npos) {
    const size_t split = name.rfind('_', log);
    const auto tail = Split(name.substr(log + 5), '_');
    const auto version = ParseInteger(tail.front());
    if (split == std::string_view::npos || !version || name.ends_with(".cdc") || name.ends_with(".crc")) return;
    groups[Concat(partition, "/", name.substr(1, split - 1))].logs.push_back(
        {&stored, std::string(name.substr(split + 1, log - split - 1)), *version, std::string(tail.back())});
    return;
  }
  const auto words = Split(name.substr(0, name.rfind('.')), '_');
  if (words.size() < 3 || name.starts_with('.') || !name.ends_with(FormatName(properties.base_format))) return;
  GroupFile file{&stored, std::string(words.back()), 0, std::string(words[words.size() - 2])};
  if (!timeline.Has(file.instant)) return;
  const std::string_view id = name.substr(0, words[words.size() - 2].data() - name.data() - 1);
  auto& base = groups[Concat(partition, "/", id)].base;
  if (!base || base->order() < file.order()) base = std::move(file);
}

DataFile FileOf(std::string name, const std::string& path, uint64_t bytes, const std::string& instant,
                FileFormat format) {
  DataFile file{.name = "./" + std::move(name),
                .path = path,
                .bytes = bytes,
                .generation = ParseInteger(instant).value_or(0),
                .format = format};
  file.GuessRows();
  return file;
}

FileSlice::Change ChangeOf(const LogBlock& block, const StoredFile& log) {
  using Kind = LogBlock::Kind;
  if (block.is_partial) {
    Fail(ErrorKind::kUnsupported, Quote(log.path),
         " holds partial updates, which are not supported. Compact the table.");
  }
  if (block.kind != Kind::kDeletes && block.kind != Kind::kAvro && block.kind != Kind::kParquet) {
    Fail(ErrorKind::kUnsupported, Quote(log.path), " has a block of type ", static_cast<int>(block.kind),
         ", which is not supported.");
  }
  DataFile file = FileOf(Concat(log.name, "#", block.offset), log.path, block.size, block.instant,
                         block.kind == Kind::kAvro ? FileFormat::kAvro : FileFormat::kParquet);
  file.access = std::make_shared<FileAccess>(
      FileAccess{.content = [block, path = log.path](Store& store) { return block.AsFile(store, path); }});
  return {block, std::move(file)};
}

// In version 6 a log is named for its base file. Later it is named for its write, and counts from that's end: a write
// that was under way when a compaction was planned is not in the base file which that makes.
void DropCompactedLogs(const Io& io, const Properties& properties, const Timeline& timeline,
                       const std::vector<FileGroupFiles*>& groups) {
  const bool is_for_write = properties.version > 6;
  const auto is_older = [](const GroupFile& log, const FileGroupFiles& group) {
    return group.base && log.instant < group.base->instant;
  };
  std::set<std::string> archived;
  for (FileGroupFiles* group : groups) {
    std::erase_if(group->logs, [&](const GroupFile& log) {
      return is_for_write ? !timeline.Has(log.instant) : is_older(log, *group);
    });
    for (const GroupFile& log : group->logs) {
      if (is_older(log, *group) && timeline.CompletionOf(log.instant) == nullptr) archived.insert(log.instant);
    }
  }
  const auto completions = ArchivedCompletions(io, properties.history_folder, archived);
  for (FileGroupFiles* group : groups) {
    std::erase_if(group->logs, [&](const GroupFile& log) {
      if (!is_older(log, *group)) return false;
      if (const std::string* completion = timeline.CompletionOf(log.instant)) return *completion < group->base->instant;
      const auto found = completions.find(log.instant);
      return found == completions.end() || found->second < group->base->instant;
    });
  }
}

FileSlice SliceOf(const Io& io, const Properties& properties, const Timeline& timeline, FileGroupFiles& group) {
  FileSlice slice;
  if (const auto& base = group.base) {
    slice.base =
        FileOf(base->stored->name, base->stored->path, base->stored->info.size, base->instant, properties.base_format);
  }
  std::ranges::sort(group.logs, {}, &GroupFile::order);
  for (const GroupFile& log : group.logs) {
    const StoredFile& stored = *log.stored;
    const auto parsed = io.cache.GetOrLoad<LogFile>(Concat(stored.path, stored.info.version), [&] {
      return Parsing(stored.path,
                     [&] { return LogFile(ReadingListed([&] { return io.store.ReadLarge(stored.path); })); });
    });
    for (const LogBlock& block : parsed->blocks) {
      group.logged.emplace(block.instant, stored.name);
      if (block.kind == LogBlock::Kind::kCommand) {
        std::erase_if(slice.changes, [&](const auto& change) { return change.block.instant == block.instant; });
      } else if (timeline.Has(block.instant) && !block.is_compacted && block.kind != LogBlock::Kind::kChanges) {
        slice.changes.push_back(ChangeOf(block, stored));
      }
    }
  }
  return slice;
}

// A listing cannot show that a file is missing, and a log that was cut looks like a write that failed.
void RequireWritten(const std::string& root, const std::string& instant, const std::string& completion,
                    const Commit::Written& written, const FileGroupFiles& group) {
  const bool is_log = NameOf(written.name).starts_with('.');
  if (group.base && group.base->instant > (is_log ? completion : instant)) return;
  if (is_log ? group.logged.contains({instant, written.name}) : group.base && group.base->instant == instant) return;
  Fail(ErrorKind::kCorrupt, Quote(Concat(root, "/", written.name)), " is missing or damaged: it lacks what the commit ",
       instant, " wrote");
}

}  // namespace

std::vector<FileSlice> FileSlices(const Io& io, const std::string& root, const Properties& properties,
                                  const Timeline& timeline,
                                  const std::map<std::string, std::shared_ptr<const Commit>>& commits) {
  const std::vector<StoredFile> listed =
      io.store.ListAll(root, [](std::string_view name) { return !name.starts_with(".hoodie"); });
  FileGroups groups;
  for (const StoredFile& stored : listed) AddToGroup(stored, properties, timeline, groups);
  std::set<std::string> replaced;
  for (const auto& [instant, commit] : commits) {
    replaced.insert(commit->replaced_groups.begin(), commit->replaced_groups.end());
  }
  std::vector<FileGroupFiles*> live;
  for (auto& [id, group] : groups) {
    if (!replaced.contains(id)) live.push_back(&group);
  }
  DropCompactedLogs(io, properties, timeline, live);
  std::vector<FileSlice> slices(live.size());
  ParallelFor(ReadersFor(root), live.size(), [&](size_t i) {
    io.host.CheckInterrupt();
    slices[i] = SliceOf(io, properties, timeline, *live[i]);
  });
  for (const auto& [instant, commit] : commits) {
    for (const Commit::Written& written : commit->files) {
      if (replaced.contains(written.group)) continue;
      RequireWritten(root, instant, *timeline.CompletionOf(instant), written, groups[written.group]);
    }
  }
  return slices;
}

}  // namespace lakedex::hudi
