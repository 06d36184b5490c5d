#include "maintenance/matching.h"

#include <algorithm>
#include <atomic>

#include "common/parallel.h"
#include "maintenance/erasure.h"
#include "maintenance/kind_upkeep.h"
#include "table/folder_pruning.h"
#include "table/parse_term.h"

namespace lakedex {
namespace {

enum class Truth : uint8_t { kNo, kUnknown, kYes };

Truth TruthOf(bool holds) {
  return holds ? Truth::kYes : Truth::kNo;
}

template <typename Test>
Truth Evaluate(const Condition& condition, const Test& test) {
  Truth all = condition.clues.empty() ? Truth::kYes : Truth::kUnknown;
  for (const auto& [term, values] : condition.all) {
    all = std::min(all, test(term, values));
    if (all == Truth::kNo) return all;
  }
  for (const std::vector<Condition>& alternatives : condition.any) {
    Truth best = Truth::kNo;
    for (const Condition& alternative : alternatives) best = std::max(best, Evaluate(alternative, test));
    all = std::min(all, best);
  }
  return all;
}

void AddTerms(const Condition& condition, std::set<Term>& terms) {
  for (const auto& [term, values] : condition.all) terms.insert(term);
  for (const std::vector<Condition>& alternatives : condition.any) {
    for (const Condition& alternative : alternatives) AddTerms(alternative, terms);
  }
}

// Whether equal values of the two are equal Scalars.
bool AreComparable(const Field& left, const Field& right) {
  const auto widest = [](TypeKind kind) { return kind == TypeKind::kInt ? TypeKind::kLong : kind; };
  return left.is_scalar() && widest(left.kind) == widest(right.kind) && left.scale == right.scale;
}

}  // namespace

std::vector<Term> Question::Terms() const {
  std::set<Term> terms;
  AddTerms(condition, terms);
  return {terms.begin(), terms.end()};
}

class Matching::OfRun {
 public:
  OfRun(Matching& table, const Run& run) : table_(table), run_(run) {
    for (const Term& term : table.question_.Terms()) sources_[term] = SourcesOf(term);
    for (uint32_t number = 0; number < run.header().file_count; ++number) {
      files_.push_back(run.File(table.io_, number));
      live_.push_back(table.live_ ? table.live_->Find(files_.back()) : nullptr);
    }
  }

  uint64_t Count() {
    std::vector<std::atomic<uint64_t>> by_file(files_.size());
    std::vector<Undecided> undecided(files_.size());
    if (!CountSuspects(by_file, undecided)) CountItems(by_file, undecided);
    // What the index leaves open, the rows in the table decide. That also tells a false positive from a value that is
    // there.
    ParallelFor(table_.io_.host.threads(), files_.size(),
                [&](size_t file) { by_file[file] += CountInTable(file, undecided[file]); });
    uint64_t count = 0;
    for (uint32_t number = 0; number < files_.size(); ++number) {
      // A file's partition values are stored even if it has no entry.
      const auto by_partition = [&](const Term& term, const ValueSet& values) {
        const Sources& sources = sources_.at(term);
        const auto names_folder = [&](const PartitionValue& part) {
          return IsFolderHint(part) && part.transform.kind == Transform::Kind::kTruncate &&
                 part.transform.source_id == sources.column->id && values.Contains(part.value);
        };
        if (sources.column != nullptr && std::ranges::any_of(files_[number].partition, names_folder))
          return Truth::kYes;
        return ByPartition(number, sources, values);
      };
      const bool is_named = !sources_.empty() && Evaluate(table_.question_.condition, by_partition) == Truth::kYes;
      count += std::max<uint64_t>(by_file[number], is_named ? 1 : 0);
    }
    return count;
  }

 private:
  // Of one data file.
  struct Undecided {
    Bitmap rows;
    bool is_whole = false;
  };

  // Where the run has a term. The places are in its layout.
  struct Sources {
    // The table's column of that name, if any.
    const Field* column = nullptr;
    // That column, if this engine reads the same values.
    std::optional<size_t> own;
    // Columns of that name that the table does not have: dropped ones, or those of an earlier table.
    std::vector<size_t> namesakes;
    // One of those has a type that cannot be compared.
    bool is_opaque = false;
  };

  Sources SourcesOf(const Term& term) const {
    Sources sources;
    const Field asked = *table_.question_.schema.Resolve(term);
    const bool may_be_shifted = !run_.SharesCalendar(table_.io_.host) && ModernFrom(asked) != INT64_MIN;
    if (const auto found = table_.columns_.find(term); found != table_.columns_.end()) {
      sources.column = &found->second;
      if (!may_be_shifted) sources.own = run_.FindColumn(found->second);
    }
    const Layout& layout = run_.layout();
    const std::string outer_name = AsciiLower(asked.stored().name);
    for (size_t place = layout.first_table_column(); place < layout.columns().size(); ++place) {
      const Field& stored = layout.columns()[place];
      if (AsciiLower(stored.stored().name) != outer_name) continue;
      if (sources.column != nullptr && stored.stored().id == sources.column->stored().id) continue;
      if (AsciiLower(stored.name) == AsciiLower(asked.name) && AreComparable(stored, asked) && !may_be_shifted) {
        sources.namesakes.push_back(place);
      } else {
        sources.is_opaque = true;
      }
    }
    return sources;
  }

  Truth ByPartition(uint32_t file, const Sources& sources, const ValueSet& values) const {
    const bool is_column = sources.column != nullptr && sources.column->term().is_column();
    const Scalar* constant = is_column ? files_[file].Constant(*sources.column) : nullptr;
    // Engines may read a partition's time in different zones.
    const bool is_zoned = is_column && sources.column->kind == TypeKind::kTimestampTz;
    return constant == nullptr || is_zoned ? Truth::kUnknown : TruthOf(values.Contains(*constant));
  }

  // `holds` tests a place of the layout. Sets `by_namesake` if a value was met that the table would not give.
  template <typename Holds>
  Truth Judge(uint32_t file, const Holds& holds, bool& by_namesake) const {
    return Evaluate(table_.question_.condition, [&](const Term& term, const ValueSet& values) {
      const Sources& sources = sources_.at(term);
      if (sources.is_opaque ||
          std::ranges::any_of(sources.namesakes, [&](size_t place) { return holds(place, values); })) {
        by_namesake = true;
        return Truth::kYes;
      }
      if (sources.own) return TruthOf(holds(*sources.own, values));
      if (sources.column != nullptr) return ByPartition(file, sources, values);
      return sources.namesakes.empty() ? Truth::kUnknown : Truth::kNo;
    });
  }

  // The run's term for one of the question's, if equal values of the two are equal Scalars.
  std::optional<Term> StoredTermOf(const Term& term) const {
    const Field asked = table_.question_.schema.Resolve(term).value();
    const Snapshot* table = table_.snapshot_.get();
    const Field* column = table == nullptr ? nullptr : table->schema().Find(asked.stored().name);
    for (const Field& stored : run_.layout().table_keys()) {
      const bool is_own = column != nullptr && column->id == stored.stored().id;
      if (!is_own && AsciiLower(stored.stored().name) != AsciiLower(asked.stored().name)) continue;
      Term own = term;
      own.id = stored.stored().id;
      const auto found = Schema{{stored.stored()}}.Resolve(own);
      if (found && (AreComparable(*found, asked) || found->TypeName() == asked.TypeName())) return own;
    }
    return std::nullopt;
  }

  Condition InStoredTerms(const Condition& condition) const {
    Condition stored;
    for (const auto& [term, values] : condition.all) {
      if (const auto own = StoredTermOf(term)) stored.all.emplace(*own, values);
    }
    for (const Clue& clue : condition.clues) {
      if (const auto own = StoredTermOf(clue.term)) stored.clues.push_back({*own, clue.test, clue.values});
    }
    for (const std::vector<Condition>& alternatives : condition.any) {
      std::vector<Condition>& own = stored.any.emplace_back();
      for (const Condition& one : alternatives) own.push_back(InStoredTerms(one));
    }
    return stored;
  }

  // Returns false if the kind has items instead.
  bool CountSuspects(std::vector<std::atomic<uint64_t>>& by_file, std::vector<Undecided>& undecided) const {
    const auto suspects =
        run_.layout().kind()->upkeep().Suspects(table_.io_, run_, InStoredTerms(table_.question_.condition));
    for (uint32_t file = 0; suspects && file < files_.size(); ++file) {
      const Rows& rows = (*suspects)[file];
      bool by_namesake = false;
      if (Judge(file, [](size_t, const ValueSet&) { return true; }, by_namesake) == Truth::kNo) continue;
      Undecided own{rows ? *rows : Bitmap(), !rows};
      if (const auto omission = run_.OmissionOf(file)) own.rows.RemoveAll(omission->All());
      if (!by_namesake && live_[file] != nullptr) {
        undecided[file] = std::move(own);
      } else {
        by_file[file] += rows ? own.rows.size() : KeptRowsOf(file);
      }
    }
    return suspects.has_value();
  }

  void CountItems(std::vector<std::atomic<uint64_t>>& by_file, std::vector<Undecided>& undecided) {
    std::vector<size_t> places;
    for (const auto& [term, sources] : sources_) {
      if (sources.own) places.push_back(*sources.own);
      places.insert(places.end(), sources.namesakes.begin(), sources.namesakes.end());
    }
    std::mutex mutex;
    const Io& io = table_.io_;
    ParallelFor(io.host.threads(), run_.header().leaves.size(), [&](size_t leaf) {
      std::vector<std::pair<uint32_t, std::optional<uint64_t>>> open;
      const auto visit = [&](uint32_t file, std::optional<uint64_t> position, const KindUpkeep::ValueTest& may_hold) {
        bool by_namesake = false;
        const Truth truth = Judge(file, may_hold, by_namesake);
        if (truth == Truth::kNo) return;
        if ((truth == Truth::kUnknown || !position) && !by_namesake && live_[file] != nullptr) {
          open.emplace_back(file, position);
        } else {
          by_file[file] += position ? 1 : KeptRowsOf(file);
        }
      };
      run_.layout().kind()->upkeep().VisitItems(io, run_, leaf, places, visit);
      const std::scoped_lock lock(mutex);
      for (const auto& [file, position] : open) {
        if (position) undecided[file].rows.Add(*position);
        if (!position) undecided[file].is_whole = true;
      }
    });
  }

  uint64_t CountInTable(uint32_t file, const Undecided& undecided) {
    if (!undecided.is_whole && undecided.rows.empty()) return 0;
    const auto matching = table_.RowsOf(*live_[file]);
    if (!matching) return undecided.is_whole ? KeptRowsOf(file) : undecided.rows.size();
    const auto omission = run_.OmissionOf(file);
    const Bitmap omitted = omission ? omission->All() : Bitmap();
    uint64_t count = 0;
    matching->ForEachIn(0, INT64_MAX, [&](uint64_t row) {
      count += undecided.is_whole ? !omitted.Contains(row) : undecided.rows.Contains(row);
    });
    return count;
  }

  uint64_t KeptRowsOf(uint32_t file) const {
    const uint64_t rows = files_[file].rows;
    return std::max<uint64_t>(1, rows - std::min(rows, OmittedRows(run_.OmissionOf(file).get())));
  }

  Matching& table_;
  const Run& run_;
  std::map<Term, Sources> sources_;
  // By number: as the run lists them, and as the table has them now or null.
  std::vector<DataFile> files_;
  std::vector<const DataFile*> live_;
};

Matching::Matching(const Io& io, Engine& engine, const Question& question, std::shared_ptr<const Snapshot> snapshot)
    : io_(io), engine_(engine), question_(question), snapshot_(std::move(snapshot)) {
  if (!snapshot_) return;
  live_.emplace(io, *snapshot_);
  for (const Term& term : question.Terms()) {
    try {
      Field column = ParseTerm(snapshot_->schema(), TermText(question.schema, term));
      if (AreComparable(column, *question.schema.Resolve(term))) columns_.emplace(term, std::move(column));
    } catch (const Error& error) {
      // The term is of another table's column, or of a dropped one.
      if (error.kind() == ErrorKind::kInterrupted) throw;
    }
  }
}

uint64_t Matching::CountIn(const Run& run) {
  return OfRun(*this, run).Count();
}

std::shared_ptr<const Bitmap> Matching::RowsOf(const DataFile& file) {
  if (columns_.empty()) return nullptr;
  if (const std::scoped_lock lock(mutex_); rows_.contains(&file)) return rows_[&file];
  std::vector<Field> columns;
  std::map<Term, size_t> places;
  for (const auto& [term, column] : columns_) {
    places[term] = columns.size();
    columns.push_back(column);
  }
  auto rows = std::make_shared<Bitmap>();
  try {
    io_.host.CheckInterrupt();
    engine_.ScanRows(file, columns, MissingColumnPolicyOf(snapshot_->schema()),
                     [&](uint64_t position, std::span<const Scalar> row) {
                       const auto test = [&](const Term& term, const ValueSet& values) {
                         const auto place = places.find(term);
                         return place == places.end() ? Truth::kUnknown : TruthOf(values.Contains(row[place->second]));
                       };
                       if (Evaluate(question_.condition, test) != Truth::kNo) rows->Add(position);
                     });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    io_.host.Warn("audit " + snapshot_->info().table_id,
                  Concat("The entries of a data file that cannot be read count as matches. ", error.what()));
    rows = nullptr;
  }
  const std::scoped_lock lock(mutex_);
  return rows_[&file] = rows;
}

}  // namespace lakedex
