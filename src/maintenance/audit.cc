#include "maintenance/audit.h"

#include <algorithm>

#include "index/pages/page_maps.h"
#include "maintenance/lookup.h"
#include "maintenance/matching.h"
#include "maintenance/place.h"
#include "maintenance/removal.h"
#include "planner/advisor/usage.h"

namespace lakedex {
namespace {

// An index's folder, as far as it can be read.
struct Subject {
  Index index;
  std::string state;
  std::optional<IndexState> head;
  std::vector<HeldRun> held;
  std::shared_ptr<const Snapshot> table;
  // Why its table cannot be read, if it cannot.
  std::string trouble;
};

Subject Open(const Workspace& work, const Place& place, const Index& index, bool is_registered) {
  Subject subject{index, is_registered ? "DAMAGED" : "LEFTOVER"};
  try {
    subject.head = Salvage(work.io, index);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    return subject;
  }
  const Definition& definition = subject.head->definition;
  subject.index = Index(is_registered ? index.name() : definition.name, index.folder());
  if (is_registered) subject.state = subject.head->status == Status::kActive ? "ACTIVE" : "DELETED";
  subject.held = HeldRuns(work.io, index, *subject.head);
  try {
    subject.table = OpenTableOf(work.io, definition);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    if (place.table() && place.table()->info().table_id == definition.table_id) subject.table = place.table();
    if (!subject.table) subject.trouble = error.what();
  }
  return subject;
}

// The columns of the table, and under the other names those of earlier tables and the dropped ones that runs still
// have.
Schema ColumnsOf(const Place& place, const std::vector<Subject>& subjects) {
  Schema schema;
  if (place.table()) schema = place.table()->schema();
  int unused_id = Field::kDerivedId;
  const auto add = [&](const Field& column) {
    if (schema.Find(column.name) == nullptr) schema.columns.emplace_back(column).id = --unused_id;
  };
  for (const Subject& subject : subjects) {
    if (subject.table) std::ranges::for_each(subject.table->schema().columns, add);
  }
  for (const Subject& subject : subjects) {
    for (const HeldRun& one : subject.held) {
      if (!one.run) continue;
      for (const Field& column : one.run->layout().table_columns()) add(column.stored());
    }
  }
  return schema;
}

// Whether a path or a text of SQL has one of the texts or numbers that the condition asks for.
bool Mentions(const std::string& text, const Question& question, const Condition& condition) {
  for (const auto& [term, values] : condition.all) {
    const bool names_column =
        AsciiLower(text).find(AsciiLower(question.schema.Resolve(term)->stored().name)) != std::string::npos;
    for (const Range& range : values.ranges()) {
      if (range.low.is_bytes() && !range.low.bytes().empty() && text.find(range.low.bytes()) != std::string::npos) {
        return true;
      }
      if (!names_column || !range.is_point() || !range.low.is_integer()) continue;
      if (text.find(std::to_string(static_cast<int64_t>(range.low.integer()))) != std::string::npos) return true;
    }
  }
  return std::ranges::any_of(condition.any, [&](const std::vector<Condition>& alternatives) {
    return std::ranges::any_of(alternatives, [&](const Condition& one) { return Mentions(text, question, one); });
  });
}

Finding Examine(const Workspace& work, const Subject& subject, const Question& question, Matching& matching) {
  uint64_t current = 0;
  uint64_t retained = 0;
  std::set<std::string, std::less<>> read;
  for (const HeldRun& one : subject.held) {
    try {
      if (!one.run) continue;
      (one.entry->number == subject.head->number ? current : retained) += matching.CountIn(*one.run);
      read.insert(one.ref().stem);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIndexDamaged) throw;
    }
  }
  // A run's bounds are values of its entries, and covers and page maps have none. The rest is uncommitted, released or
  // damaged.
  const auto is_unread = [&](std::string_view name) {
    return IsEntryFile(name) && !name.ends_with(".cover") && !name.ends_with(PageMaps::kExtension) &&
           !read.contains(StemOf(name));
  };
  const size_t unread = work.io.store.ListFiles(subject.index.folder(), {is_unread}).size();
  const bool is_defined_by =
      subject.head && Mentions(subject.head->definition.partitions, question, question.condition);

  std::vector<std::string> sentences;
  if (current + retained > 0) {
    sentences.push_back(
        Concat("Entries that match, or may: ", current, " in its current version, and ", retained, " in older ones."));
    if (!subject.trouble.empty()) sentences.push_back("Its table cannot rule any out: " + subject.trouble);
    if (question.condition.empty()) {
      sentences.emplace_back("The condition narrows no column: use =, IN, a range, a prefix or IS NULL.");
    } else if (question.Terms().empty()) {
      sentences.emplace_back(
          "An audit cannot test nested values or substrings in the table, so rows count that may not match. For an "
          "exact count, name the rows by a scalar column, with = or IN.");
    }
  }
  if (unread > 0) {
    sentences.push_back(Concat("It has ", Count(unread, "file"), " that no version lists or that cannot be read."));
  }
  if (!sentences.empty())
    sentences.emplace_back(Concat("Once the table has deleted the rows, ",
                                  work.io.host.Spell({Remedy::Step::kPurgeTable}), " erases them."));
  if (is_defined_by) sentences.emplace_back("Its condition for partitions has the value: delete and vacuum the index.");
  if (sentences.empty()) sentences.emplace_back("No stored entry matches.");
  return {subject.index.name(), subject.state, subject.index.folder(),
          current + retained + unread + (is_defined_by ? 1 : 0), Join(sentences, " ")};
}

// The record has no value of a query, but a path that a query read may have one, as in users/email=…/*.parquet.
std::optional<Finding> ExamineUsage(const Workspace& work, const Place& place, const Question& question) {
  const advisor::UsageLog usage(work.home);
  uint64_t lines = 0;
  for (const auto& [source, count] : usage.Sources(work.io)) {
    const auto differs = std::ranges::mismatch(source, place.path()).in1;
    const size_t folder = source.rfind('/', differs - source.begin());
    const std::string rest = PercentDecoded(source.substr(folder == std::string::npos ? 0 : folder));
    if (source == place.path() || !Overlap(source, place.path())) continue;
    if (Mentions(rest, question, question.condition)) lines += count;
  }
  if (lines == 0) return std::nullopt;
  return Finding{"usage", "USAGE", usage.folder(), lines,
                 Concat("The record of usage has the value in the path of ", Count(lines, "scan"), ". ",
                        work.io.host.Spell({Remedy::Step::kClearUsage}), " erases it.")};
}

std::vector<Finding> AuditAfresh(const Workspace& work, const std::string& source, const std::string& where) {
  const Place place(work, source);
  std::vector<Subject> subjects;
  // The orphans first, so that a build that is published meanwhile is not missed.
  const std::vector<Index> orphans = Orphans(work);
  for (const Registration& registration : place.Indexes()) {
    subjects.push_back(Open(work, place, work.home.IndexOf(registration), true));
  }
  for (const Index& orphan : orphans) {
    if (place.MayOwn(orphan)) subjects.push_back(Open(work, place, orphan, false));
  }
  if (subjects.empty()) place.RequireTable();
  Question question{ColumnsOf(place, subjects)};
  try {
    if (!question.schema.columns.empty())
      question.condition = work.engine.ParseCondition(where, question.schema.columns);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    Fail(error.kind(), error.what(),
         "\nAn audit knows the columns of the table and of all stored entries. So no index stores a column that it "
         "does not find.");
  }

  std::vector<Finding> findings;
  std::map<std::string, Matching> by_table;
  for (const Subject& subject : subjects) {
    const std::string key = subject.table ? subject.table->info().cache_key : "";
    Matching& matching = by_table.try_emplace(key, work.io, work.engine, question, subject.table).first->second;
    findings.push_back(Examine(work, subject, question, matching));
  }
  if (auto usage = ExamineUsage(work, place, question)) findings.push_back(std::move(*usage));
  return findings;
}

}  // namespace

std::vector<Finding> Audit(const Workspace& work, const std::string& source, const std::string& where) {
  if (where.empty()) Fail(ErrorKind::kUsage, "The condition is empty. Say which rows to look for, as in id = 7.");
  // What this process has cached says nothing about the files as they are now.
  Cache fresh;
  return AuditAfresh({{work.io.store, fresh, work.io.host, work.io.known_damage}, work.engine, work.home}, source,
                     where);
}

}  // namespace lakedex
