#include "index/home.h"

#include "common/calendar.h"
#include "common/parallel.h"
#include "common/random.h"
#include "storage/recheck.h"

namespace lakedex {
namespace {

// Every so many entries one is a checkpoint, so that a reader replays no more than that.
constexpr int64_t kEntriesPerCheckpoint = 64;
// A checkpoint of no more indexes than this lists them all.
constexpr size_t kFewIndexes = 256;
constexpr int kPrefixDigits = 8;

// What all the entries between two have changed.
struct Summary {
  int64_t after = 0;
  std::vector<Registration> added;
  std::vector<std::string> removed;
};

// A checkpoint has one of the first two.
struct Entry {
  std::optional<std::vector<Registration>> all;
  std::optional<Summary> summary;
  HomeChange change;
};

// As in a Fenwick tree: each change is in a logarithmic number of summaries, and a reader follows as few.
int64_t BaseOf(int64_t checkpoint) {
  return checkpoint & (checkpoint - 1);
}

JsonObject ToJson(const Registration& registration) {
  return JsonObject().Add("name", registration.name).Add("id", registration.id).Add("table", registration.table_id);
}

Registration ParseRegistration(const Json& json) {
  if (!Home::IsId(json["id"].Text())) Fail(ErrorKind::kCorrupt, Quote(json["id"].Text()), " is not an index id");
  return {json["name"].String(), json["id"].String(), json["table"].String()};
}

std::vector<JsonObject> ToJson(const std::vector<Registration>& registrations) {
  std::vector<JsonObject> items;
  items.reserve(registrations.size());
  for (const Registration& registration : registrations) items.push_back(ToJson(registration));
  return items;
}

std::vector<Registration> ParseRegistrations(const Json& json) {
  std::vector<Registration> registrations;
  for (const Json& item : json.Items()) registrations.push_back(ParseRegistration(item));
  return registrations;
}

JsonObject ToJson(const Entry& entry) {
  JsonObject json;
  json.Add("token", RandomToken()).Add("time_ms", NowMillis()).Add("revoked", entry.change.revoked);
  if (entry.change.add) json.Add("add", ToJson(*entry.change.add));
  if (entry.change.remove_name) json.Add("remove", *entry.change.remove_name);
  if (entry.all) json.Add("indexes", ToJson(*entry.all));
  if (const auto& summary = entry.summary) {
    json.Add("summary", JsonObject()
                            .Add("after", summary->after)
                            .Add("added", ToJson(summary->added))
                            .Add("removed", summary->removed));
  }
  return json;
}

Entry ParseEntry(const Json& json) {
  Entry entry{.change = {.revoked = json["revoked"].Strings()}};
  if (!json["add"].is_null()) entry.change.add = ParseRegistration(json["add"]);
  if (!json["remove"].is_null()) entry.change.remove_name = json["remove"].String();
  if (!json["indexes"].is_null()) entry.all = ParseRegistrations(json["indexes"]);
  if (const Json summary = json["summary"]; !summary.is_null())
    entry.summary = {summary["after"].Integer(), ParseRegistrations(summary["added"]), summary["removed"].Strings()};
  return entry;
}

// Reads, all at once, those that a replay from `last` will most likely need. A damaged entry is left out: it may lie
// before a repair's full list.
std::map<int64_t, std::optional<Entry>> ReadBack(Store& store, const Log& log, int64_t last, int64_t first) {
  std::vector<int64_t> numbers;
  for (int64_t number = last; number >= first; --number) {
    numbers.push_back(number);
    if (number % kEntriesPerCheckpoint == 0) break;
  }
  std::map<int64_t, std::optional<Entry>> entries;
  const auto read = [&] {
    for (const int64_t number : numbers) entries[number];
    ParallelFor(kRequestsAtOnce, numbers.size(), [&](size_t i) {
      try {
        entries.at(numbers[i]) = ReadSealed(store, log.PathOf(numbers[i]), ParseEntry);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kIndexDamaged) throw;
      }
    });
  };
  read();
  if (first > 0 || entries.empty() || !entries.begin()->second || !entries.begin()->second->summary) return entries;
  numbers.clear();
  for (int64_t base = BaseOf(entries.begin()->first); base > 0; base = BaseOf(base)) numbers.push_back(base);
  read();
  return entries;
}

Summary SummaryOf(const HomeState& before, const HomeState& now) {
  Summary summary{before.number()};
  for (const auto& [key, old] : before.indexes()) {
    if (!now.indexes().contains(key)) summary.removed.push_back(old.name);
  }
  for (const auto& [key, registration] : now.indexes()) {
    const Registration* old = before.Find(key);
    if (old == nullptr || *old != registration) summary.added.push_back(registration);
  }
  return summary;
}

}  // namespace

const Registration* HomeState::Find(std::string_view name) const {
  const auto found = by_name_.find(AsciiLower(name));
  return found == by_name_.end() ? nullptr : &found->second;
}

std::vector<const Registration*> HomeState::OfTable(const std::string& table_id) const {
  std::vector<const Registration*> found;
  for (auto [at, end] = names_by_table_.equal_range(table_id); at != end; ++at) {
    found.push_back(&by_name_.at(at->second));
  }
  return found;
}

void HomeState::Add(const Registration& registration) {
  Remove(registration.name);
  by_name_[AsciiLower(registration.name)] = registration;
  names_by_table_.emplace(registration.table_id, AsciiLower(registration.name));
}

void HomeState::Remove(const std::string& name) {
  const auto found = by_name_.find(AsciiLower(name));
  if (found == by_name_.end()) return;
  auto at = names_by_table_.lower_bound(found->second.table_id);
  while (at->second != found->first) ++at;
  names_by_table_.erase(at);
  by_name_.erase(found);
}

std::string Home::IdPrefix(const std::string& table_id) {
  return Hex(Fingerprint(table_id), kPrefixDigits) + "-";
}

std::string Home::NewId(const std::string& table_id) {
  return IdPrefix(table_id) + RandomToken();
}

bool Home::IsId(std::string_view name) {
  return name.size() == kPrefixDigits + 1 + kTokenDigits && name[kPrefixDigits] == '-' &&
         name.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

HomeState Home::Replay(Store& store, const HomeState* known, int64_t last) const {
  if (known != nullptr && last - known->number_ > kEntriesPerCheckpoint) known = nullptr;
  const int64_t first = known == nullptr ? 0 : known->number_ + 1;
  std::map<int64_t, std::optional<Entry>> ahead;
  if (IsRemote(path_)) ahead = ReadBack(store, log(), last, first);
  std::vector<Entry> newest_first;
  for (int64_t number = last; number >= first;) {
    std::optional<Entry>& read = ahead[number];
    Entry& entry =
        newest_first.emplace_back(read ? std::move(*read) : ReadSealed(store, log().PathOf(number), ParseEntry));
    if (entry.all) {
      known = nullptr;
      break;
    }
    if (entry.summary && (known != nullptr || entry.summary->after < 0 || entry.summary->after >= number))
      entry.summary.reset();
    number = entry.summary ? entry.summary->after : number - 1;
  }
  HomeState state = known == nullptr ? HomeState() : *known;
  for (auto entry = newest_first.rbegin(); entry != newest_first.rend(); ++entry) {
    for (const Registration& registration : entry->all.value_or(std::vector<Registration>())) state.Add(registration);
    if (const auto& summary = entry->summary) {
      for (const std::string& name : summary->removed) state.Remove(name);
      for (const Registration& registration : summary->added) state.Add(registration);
    }
    if (const auto& name = entry->change.remove_name) state.Remove(*name);
    if (const auto& added = entry->change.add) state.Add(*added);
  }
  state.number_ = last;
  return state;
}

std::shared_ptr<const HomeState> Home::Read(const Io& io) const {
  return ReadingOwn(path_, [&] {
    std::string key = "home " + path_;
    auto known = io.cache.Find<HomeState>(key);
    Log::Tail tail = log().TailFrom(io.store, known ? known->number_ : -1);
    if (known && known->file_version_ != tail.known_version) {
      known = nullptr;
      tail = log().TailFrom(io.store, -1);
    }
    if (known && known->number_ == tail.last) return known;
    if (tail.last < 0 && !IsRemote(path_) && !io.store.Stat(path_).value_or(FileInfo{true}).is_folder) {
      Fail(ErrorKind::kStorage, "The home ", Quote(path_), " is a file. It must be a folder that you can write to.");
    }
    auto state = std::make_shared<HomeState>(Replay(io.store, known.get(), tail.last));
    state->file_version_ = tail.last_version;
    return io.cache.Put<HomeState>(std::move(key), std::move(state));
  });
}

std::shared_ptr<const HomeState> Home::ReadRecent(const Io& io) const {
  const Recheck recheck(io.cache, path_);
  const auto known = recheck.is_due() ? nullptr : io.cache.Find<HomeState>("home " + path_);
  return known ? known : Read(io);
}

bool Home::WasRevoked(const Io& io, const std::string& id, int64_t after, int64_t last) const {
  for (int64_t number = after + 1; number <= last; ++number) {
    for (const std::string& prefix : ReadSealed(io.store, log().PathOf(number), ParseEntry).change.revoked) {
      if (id.starts_with(prefix)) return true;
    }
  }
  return false;
}

std::optional<HomeState> Home::BaseFor(Store& store, const HomeState& state) const {
  const int64_t base = BaseOf(state.number_ + 1);
  if (base == 0 || state.indexes().size() <= kFewIndexes) return std::nullopt;
  try {
    return Replay(store, nullptr, base);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return std::nullopt;  // a repair has passed over it
  }
}

void Home::Commit(const Io& io, const std::function<std::optional<HomeChange>(const HomeState&)>& decide,
                  bool* published) const {
  for (Log::Outcome outcome = Log::Outcome::kLost; outcome == Log::Outcome::kLost;) {
    io.host.CheckInterrupt();
    const auto state = Read(io);
    const auto change = decide(*state);
    if (!change) return;
    Entry entry{.change = *change};
    const int64_t number = state->number_ + 1;
    if (number % kEntriesPerCheckpoint == 0) {
      if (const auto base = BaseFor(io.store, *state)) entry.summary = SummaryOf(*base, *state);
      const auto& summary = entry.summary;
      if (!summary || 2 * (summary->added.size() + summary->removed.size()) > state->indexes().size()) {
        entry.summary.reset();
        auto& all = entry.all.emplace();
        for (const auto& [key, registration] : state->indexes()) all.push_back(registration);
      }
    }
    outcome = log().Append(io.store, number, ToJson(entry));
    Recheck::MakeDue(io.cache, path_);
    if (published != nullptr) *published = outcome != Log::Outcome::kLost;
    if (outcome == Log::Outcome::kUnknown) log().FailUnknown(number);
  }
}

void Home::Reset(const Io& io, const std::vector<Registration>& indexes) const {
  const int64_t number = log().Last(io.store, -1) + 1;
  const Log::Outcome outcome = log().Append(io.store, number, ToJson(Entry{indexes}));
  Recheck::MakeDue(io.cache, path_);
  if (outcome == Log::Outcome::kUnknown) log().FailUnknown(number);
  if (outcome == Log::Outcome::kLost) {
    Fail(ErrorKind::kConflict, "Another process changed ", Quote(path_), " meanwhile. Try again.");
  }
}

}  // namespace lakedex
