#include "table/hudi/timeline.h"

#include <algorithm>

#include "common/calendar.h"
#include "common/parallel.h"
#include "table/avro/columns.h"

namespace lakedex::hudi {
namespace {

JsonDocument ReadMetadata(Store& store, const std::string& path) {
  const std::string bytes = store.Read(path);
  return JsonDocument(bytes.starts_with("Obj\x01") ? avro::FirstRecordAsJson(bytes) : bytes);
}

Commit ReadCommit(Store& store, const std::string& path) {
  const JsonDocument document = ReadMetadata(store, path);
  const Json root = document.root();
  if (!root["extraMetadata"]["latest_schema"].is_null()) {
    Fail(ErrorKind::kUnsupported, "Hudi's schema evolution on read (hoodie.schema.on.read.enable) is not supported.");
  }
  Commit commit{.schema = root["extraMetadata"]["schema"].StringOr("")};
  for (const auto& [partition, writes] : root["partitionToWriteStats"].Members()) {
    for (const Json& write : writes.Items()) {
      if (write["path"].is_null() || (write["numWrites"].IntegerOr(0) == 0 && write["numDeletes"].IntegerOr(0) == 0))
        continue;
      commit.files.push_back({write["path"].String(), Concat(partition, "/", write["fileId"].Text())});
    }
  }
  for (const auto& [partition, ids] : root["partitionToReplaceFileIds"].Members()) {
    for (const std::string& id : ids.Strings()) commit.replaced_groups.push_back(Concat(partition, "/", id));
  }
  return commit;
}

}  // namespace

Timeline::Timeline(std::string folder, const std::vector<std::string>& names) : folder_(std::move(folder)) {
  std::set<std::string> saved;
  for (const std::string& name : names) {
    // instant[_completion].action[.state]
    const auto words = Split(name, '.');
    const auto times = Split(words.front(), '_');
    const std::string instant(times.front());
    if (words.size() < 2 || !ParseInteger(instant)) continue;
    const std::string_view action = words[1];
    const bool is_write = action == "commit" || action == "deltacommit" || action == "replacecommit";
    if (is_write && words.size() == 2) {
      completed_[instant] = {std::string(times.back()), name};
    } else if (is_write || action == "inflight" || action == "clustering" || action.ends_with("compaction")) {
      begun_.insert(instant);
    }
    if (action == "savepoint") saved.insert(instant);
    if (action == "clean" && words.size() == 2) last_clean_ = std::max(last_clean_, name);
  }
  for (const auto& [instant, completed] : completed_) {
    if (start_.empty() || saved.contains(start_)) start_ = instant;
  }
}

void Timeline::EndAt(const Io& io, const std::string& instant) {
  std::string oldest = completed_.empty() ? "" : completed_.begin()->first;
  if (!last_clean_.empty()) {
    const std::string path = Concat(folder_, "/", last_clean_);
    oldest = std::max(oldest, Parsing(path, [&] {
                        return ReadMetadata(io.store, path).root()["earliestCommitToRetain"].StringOr("");
                      }));
  }
  if (completed_.empty() || instant < std::max(oldest, start_)) {
    Fail(ErrorKind::kNotFound, "The table cannot be read as of the instant ", instant, ". ",
         completed_.empty() ? "It has no commit."
                            : Concat("The oldest that it keeps is ", std::max(oldest, start_), "."));
  }
  completed_.erase(completed_.upper_bound(instant), completed_.end());
}

bool Timeline::Has(const std::string& instant) const {
  return completed_.contains(instant) || (instant < start_ && !begun_.contains(instant));
}

const std::string* Timeline::CompletionOf(const std::string& instant) const {
  const auto found = completed_.find(instant);
  return found == completed_.end() ? nullptr : &found->second.completion;
}

std::map<std::string, std::shared_ptr<const Commit>> Timeline::Commits(const Io& io) const {
  std::map<std::string, std::shared_ptr<const Commit>> commits;
  std::vector<std::pair<std::string, std::shared_ptr<const Commit>*>> reads;
  reads.reserve(completed_.size());
  for (const auto& [instant, completed] : completed_) {
    reads.emplace_back(Concat(folder_, "/", completed.file), &commits[instant]);
  }
  ParallelFor(ReadersFor(folder_), reads.size(), [&](size_t i) {
    const std::string& path = reads[i].first;
    *reads[i].second = io.cache.GetOrLoad<Commit>(
        "hudi commit " + path, [&] { return Parsing(path, [&] { return ReadCommit(io.store, path); }); });
  });
  return commits;
}

int64_t MillisOfInstant(const std::string& instant) {
  constexpr size_t kDigits = 17;
  const std::string all = (instant + std::string(kDigits, '0')).substr(0, kDigits);
  const auto part = [&](size_t at, size_t digits) {
    return static_cast<int>(ParseInteger(all.substr(at, digits)).value_or(0));
  };
  const int64_t day = DayOfDate({part(0, 4), std::clamp(part(4, 2), 1, 12), std::clamp(part(6, 2), 1, 31)});
  return (((((((day * 24) + part(8, 2)) * 60) + part(10, 2)) * 60) + part(12, 2)) * 1000) + part(14, 3);
}

std::string InstantOfMillis(int64_t millis) {
  std::string instant = FormatIsoMillis(millis);
  std::erase_if(instant, [](char letter) { return letter < '0' || letter > '9'; });
  return instant;
}

}  // namespace lakedex::hudi
