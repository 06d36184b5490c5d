#include "maintenance/build.h"
#include "maintenance/define.h"
#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "table/files/pattern.h"
#include "table/open.h"

namespace lakedex {
namespace {

// An index that is being removed for good does not hold its name.
std::optional<IndexState> Holder(const Workspace& work, const HomeState& home, const std::string& name) {
  const Registration* registration = home.Find(name);
  if (registration == nullptr) return std::nullopt;
  try {
    const auto head = work.home.IndexOf(*registration).Head(work.io);
    return head->status == Status::kGone ? std::nullopt : std::optional(*head);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return IndexState{.definition = {.name = registration->name}};
  }
}

Outcome NameIsTaken(const Workspace& work, const CreateOptions& options, const IndexState& holder) {
  const std::string& name = holder.definition.name;
  if (options.if_not_exists) return {name, holder.version, false, 0, 0, "create", "It exists already."};
  Fail(ErrorKind::kUsage, "An index named ", Quote(name), " already exists in ", Quote(work.home.path()),
       holder.status == Status::kDeleted ? ", deleted. Restore it, vacuum it," : ". Choose another name,",
       " or create it with replace.");
}

// A new index's folder, which nobody looks into until the home's log names it.
class Draft {
 public:
  Draft(const Workspace& work, const CreateOptions& options, const Definition& definition, int64_t home_entry)
      : work_(work),
        options_(options),
        registration_{definition.name, Home::NewId(definition.table_id), definition.table_id},
        index_(work.home.IndexOf(registration_)),
        home_entry_(home_entry) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!published_) RemoveQuietly(index_);
  }

  const Index& index() const { return index_; }
  bool published() const { return published_; }

  // Returns the index that has the name instead, if one does.
  std::optional<IndexState> Publish() {
    std::optional<IndexState> holder;
    std::optional<Index> replaced;
    const auto decide = [&](const HomeState& home) -> std::optional<HomeChange> {
      if (work_.home.WasRevoked(work_.io, registration_.id, home_entry_, home.number())) {
        Fail(ErrorKind::kConflict, "A purge or a vacuum cancelled the creation of ", Quote(index_.name()),
             ". Try again.");
      }
      holder = options_.replace ? std::nullopt : Holder(work_, home, index_.name());
      if (holder) return std::nullopt;
      const Registration* old = home.Find(index_.name());
      replaced = old == nullptr ? std::nullopt : std::optional(work_.home.IndexOf(*old));
      return HomeChange{.add = registration_};
    };
    work_.home.Commit(work_.io, decide, &published_);
    if (published_ && replaced) RemoveQuietly(*replaced);
    return holder;
  }

 private:
  void RemoveQuietly(const Index& index) const noexcept {
    try {
      RemoveIndex(work_.io, index);
    } catch (const std::exception&) {
      return;  // vacuum collects it
    }
  }

  const Workspace& work_;
  const CreateOptions& options_;
  Registration registration_;
  Index index_;
  int64_t home_entry_;
  bool published_ = false;
};

// The index's own leaves or log would become rows of the table.
void RequireHomeOutside(const Home& home, const SnapshotInfo& table) {
  if (table.format != "parquet" && table.format != "json") return;
  if (!files::Pattern(table.root).Reaches(Concat(home.indexes_folder(), "/index/file.", table.format))) return;
  Fail(ErrorKind::kUsage, "The home ", Quote(home.path()), " is among the files of ", Quote(table.root),
       ". Choose a home elsewhere.");
}

}  // namespace

Outcome Create(const Workspace& work, const CreateOptions& options) {
  CheckOptions(options);
  // The home is read before the table's erased rows are, so that a purge in between cancels this.
  const auto home = OpenHome(work);
  if (const auto holder = Holder(work, *home, options.name); holder && !options.replace) {
    return NameIsTaken(work, options, *holder);
  }
  const auto snapshot = OpenTable(work.io, {options.source, options.format, options.reader_options});
  RequireHomeOutside(work.home, snapshot->info());
  const IndexState empty{.definition = Define(work, options, *snapshot)};

  Draft draft(work, options, empty.definition, home->number());
  const Index& index = draft.index();
  const Coverage coverage = Coverage::Compute(work.io, *snapshot, index, empty, Need::kAllColumns);
  auto files = PendingFiles(work, *snapshot, empty.definition, coverage);
  const std::string withheld = WithheldNotice(work, *snapshot, empty.definition, coverage);
  work.io.store.Write(index.definition_path(), Seal(empty.definition.ToJson()));
  work.io.store.Sync({index.definition_path()});
  Transaction transaction(work.io, index, empty);
  // The first batch of a new index serves queries at once. A replacement waits until it is whole.
  std::optional<IndexState> holder;
  const bool waits = home->Find(options.name) != nullptr && options.replace;
  const auto publish = [&] {
    if (!waits && !draft.published()) holder = draft.Publish();
    return !holder;
  };
  Outcome outcome = AdvisingRepair(
      work, index, [&] { return Build(work, transaction, snapshot, "create").Run(std::move(files), publish); });
  if (waits) draft.Publish();
  if (!withheld.empty()) outcome.message += " " + withheld;
  return holder ? NameIsTaken(work, options, *holder) : outcome;
}

}  // namespace lakedex
