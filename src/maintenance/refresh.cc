#include "maintenance/build.h"
#include "maintenance/lookup.h"
#include "table/open.h"

namespace lakedex {
namespace {

std::shared_ptr<const Snapshot> OpenSameTable(const Io& io, const Definition& definition, const std::string& source) {
  auto snapshot = OpenTable(io, definition.SourceAt(source));
  if (snapshot->info().table_id != definition.table_id) {
    Fail(ErrorKind::kUsage, Quote(source), " is another table than the one that ", Quote(definition.name),
         " was made for, which was at ", Quote(definition.source), ". Create an index for it.");
  }
  return snapshot;
}

Outcome RefreshOpened(const Workspace& work, const NamedIndex& opened, RefreshMode mode, const std::string& source) {
  const auto& [index, state] = opened;
  Definition definition = state.definition;
  const auto snapshot = source.empty() ? OpenTableOf(work.io, definition) : OpenSameTable(work.io, definition, source);
  // A catalog knows the current state, and the folder of a metadata file only allows a guess.
  if (!MayNameCatalogTable(definition.source) || source != snapshot->info().metadata_path) {
    definition.source = snapshot->info().root;
  }
  const bool moved = definition.source != state.definition.source;

  const bool is_full = mode == RefreshMode::kFull;
  std::vector<RunFile> files;
  std::string withheld;
  bool marks_runs = false;
  bool maps_pages = false;
  if (mode != RefreshMode::kQuick) {
    const IndexState from = is_full ? IndexState{.definition = definition} : state;
    const Coverage coverage = Coverage::Compute(work.io, *snapshot, index, from, Need::kAllColumns);
    files = PendingFiles(work, *snapshot, definition, coverage);
    marks_runs = !coverage.RunsToMarkChecked(from).empty();
    maps_pages = LacksMaps(from, coverage, UsualMapping(definition));
    withheld = WithheldNotice(work, *snapshot, definition, coverage);
  }
  if (!is_full && !moved && !marks_runs && !maps_pages && files.empty() && state.snapshot_id == snapshot->info().id) {
    return {index.name(),
            state.version,
            false,
            0,
            0,
            "refresh",
            withheld.empty() ? "Nothing to do: it is up to date." : withheld};
  }

  Transaction transaction(work.io, index, state);
  Build build(work, transaction, snapshot, "refresh");
  if (mode == RefreshMode::kQuick) build.SpareDataFiles();
  if (is_full) build.Replace(state.Stems());
  if (moved) build.Amend([&](IndexState& next) { next.definition.source = definition.source; });
  const bool indexes_files = !files.empty();
  Outcome outcome = build.Run(std::move(files));
  if (outcome.changed && !indexes_files) {
    outcome.message = mode == RefreshMode::kQuick
                          ? "Recorded the table's snapshot, and read no data file."
                          : "Recorded the table's snapshot, which has no new data file to index.";
  }
  if (outcome.changed && maps_pages) outcome.message += " Mapped the pages of the files that were indexed before.";
  if (!withheld.empty()) outcome.message += " " + withheld;
  return outcome;
}

}  // namespace

Outcome Refresh(const Workspace& work, const std::string& name, RefreshMode mode, const std::string& source) {
  const NamedIndex opened = OpenActiveIndex(work, name);
  return AdvisingRepair(work, opened.index, [&] { return RefreshOpened(work, opened, mode, source); });
}

}  // namespace lakedex
