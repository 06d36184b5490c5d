#include "support/text_engine.h"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "index/runs/block.h"
#include "support/memory_exchange.h"

namespace lakedex::testing {

void ForEachEntry(const Io& io, const Run& run, const std::function<void(const Entry&)>& visit) {
  std::vector<size_t> primitives(run.layout().primitives().size());
  std::iota(primitives.begin(), primitives.end(), 0);
  BlockDecoder decoder;
  Entry entry(primitives.size());
  for (size_t leaf = 0; leaf < run.header().leaves.size(); ++leaf) {
    Block block{&run, leaf, 0, run.Directory(io, leaf)};
    for (; block.number < block.directory->block_count(); ++block.number) {
      block.Load(io.store, primitives);
      decoder.Open(block);
      for (size_t row = 0; row < block.rows(); ++row) {
        for (const size_t primitive : primitives) entry[primitive] = decoder.Data(primitive).integers[row];
        visit(entry);
      }
    }
  }
}

TextRows ParseRows(std::string_view text) {
  TextRows rows;
  std::istringstream lines((std::string(text)));
  for (std::string line; std::getline(lines, line);) {
    std::vector<Scalar>& row = rows.emplace_back();
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, '\t');) {
      const auto number = ParseInteger(cell);
      row.push_back(number ? Scalar::Integer(*number) : Scalar::Bytes(cell));
    }
  }
  return rows;
}

void TextEngine::ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy /*on_missing*/,
                          const RowVisitor& visit) {
  const TextRows rows = ParseRows(store_.Read(file.path + ".text"));
  const std::vector<Scalar>& ids = rows.front();
  std::vector<Scalar> wanted(columns.size());
  for (size_t line = 1; line < rows.size(); ++line) {
    for (size_t i = 0; i < columns.size(); ++i) {
      wanted[i] = rows[line].at(std::ranges::find(ids, Scalar::Integer(columns[i].id)) - ids.begin());
    }
    visit(line - 1, wanted);
  }
}

std::vector<Entry> TextEngine::EntriesOf(const Io& io, const EntrySource& source) {
  const Layout& layout = source.layout;
  std::vector<Entry> entries;
  const auto add = [&](Entry entry, int64_t file) {
    if (file == EntrySource::kDropped) return;
    const auto& omission = source.files[file].omission;
    if (omission && omission->All().Contains(entry[layout.position_primitive()])) return;
    entry[layout.file_primitive()] = file;
    entries.push_back(std::move(entry));
  };
  for (const EntrySource::OldRun& old : source.runs) {
    ForEachEntry(io, *old.run, [&](const Entry& entry) { add(entry, old.numbers[entry[layout.file_primitive()]]); });
  }
  for (int64_t file = 0; source.runs.empty() && file < std::ssize(source.files); ++file) {
    ReadRows(source.files[file].file, layout.columns(), source.on_missing,
             [&](uint64_t position, std::span<const Scalar> row) {
               Entry entry(layout.primitives().size());
               for (size_t i = 0; i < row.size(); ++i) {
                 entry[layout.FirstPrimitive(i)] = static_cast<int64_t>(row[i].integer());
               }
               entry[layout.position_primitive()] = static_cast<int64_t>(position);
               add(std::move(entry), file);
             });
  }
  return entries;
}

bool TextEngine::WriteSorted(const Io& io, const EntrySource& source, RunWriter& run) {
  constexpr size_t kEntriesPerLeaf = 32;
  std::vector<Entry> entries = EntriesOf(io, source);
  std::ranges::sort(entries);
  LeafWriter leaves(run);
  for (size_t i = 0; i < entries.size(); ++i) {
    leaves.MoveTo(i / kEntriesPerLeaf);
    for (size_t primitive = 0; primitive < entries[i].size(); ++primitive) {
      leaves.primitives()[primitive].integers.push_back(entries[i][primitive]);
      leaves.primitives()[primitive].definitions.push_back(source.layout.primitives()[primitive].max_definition);
    }
    leaves.Added();
  }
  leaves.Finish();
  return false;
}

std::vector<Digest> TextEngine::Digests(const Io& io, const EntrySource& source) {
  std::vector<Digest> digests(source.files.size());
  for (const Entry& entry : EntriesOf(io, source)) {
    std::string bytes;
    for (size_t i = 0; i < entry.size(); ++i) PutFixed(bytes, i == source.layout.file_primitive() ? 0 : entry[i]);
    Digest& digest = digests[entry[source.layout.file_primitive()]];
    ++digest.rows;
    digest.hash_sum += Fingerprint(bytes);
  }
  return digests;
}

std::unique_ptr<Exchange> TextEngine::Scatter(const Io& io, const EntrySource& source, size_t partitions) {
  auto exchange = std::make_unique<MemoryExchange>(io, source.layout, partitions);
  const auto sink = exchange->Sink();
  for (uint32_t number = 0; number < source.files.size(); ++number) {
    const RunFile& one = source.files[number];
    ReadRows(one.file, source.layout.columns(), source.on_missing, [&](uint64_t position, std::span<const Scalar> row) {
      if (one.omission && one.omission->All().Contains(position)) return;
      sink->StartRow(number, position);
      for (size_t key = 0; key < row.size(); ++key) sink->AddInteger(key, row[key].integer());
    });
  }
  sink->Finish();
  return exchange;
}

Condition TextEngine::ParseCondition(const std::string& /*sql*/, const std::vector<Field>& /*columns*/) {
  Fail(ErrorKind::kUnsupported, "This engine has no SQL.");
}

}  // namespace lakedex::testing
