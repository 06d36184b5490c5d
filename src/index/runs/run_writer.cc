#include "index/runs/run_writer.h"

#include <algorithm>

#include "common/compression.h"
#include "index/runs/page.h"
#include "index/runs/parquet_metadata.h"

namespace lakedex {
namespace {

// These bound memory and the cost of a lookup when rows are large.
constexpr size_t kBlockValueBytes = size_t{1} << 20;
constexpr size_t kLeafBytes = size_t{16} << 20;

std::vector<int> ConstantIds(const std::vector<RunFile>& files) {
  const auto identity_sources = [](const DataFile& file) {
    std::vector<int> ids;
    for (const PartitionValue& part : file.partition) {
      if (part.is_in_identity && part.transform.kind == Transform::Kind::kIdentity)
        ids.push_back(part.transform.source_id);
    }
    return ids;
  };
  std::vector<int> common = identity_sources(files.front().file);
  for (const RunFile& one : files) {
    const std::vector<int> own = identity_sources(one.file);
    std::erase_if(common, [&](int id) { return std::ranges::find(own, id) == own.end(); });
  }
  return common;
}

void AddFiles(const std::vector<RunFile>& files, RunHeader& header, std::string& out) {
  header.constant_ids = ConstantIds(files);
  header.file_count = files.size();
  header.least_generation = header.greatest_generation = files.front().file.generation;
  std::string identities;
  for (uint32_t number = 0; number < files.size(); ++number) {
    const auto& [file, omission] = files[number];
    header.data_bytes += file.bytes;
    header.least_generation = std::min(header.least_generation, file.generation);
    header.greatest_generation = std::max(header.greatest_generation, file.generation);
    if (omission) header.omissions[number] = omission;
    PutString(identities, file.Identity());
    if ((number + 1) % RunHeader::kFilesPerSection != 0 && number + 1 != files.size()) continue;
    header.file_sections.push_back(Section::Append(out, identities));
    identities.clear();
  }
}

}  // namespace

RunWriter::Leaf RunWriter::LeafOf(size_t slice, const LeafDirectory& directory) const {
  Leaf leaf{slice, {.blocks = directory.block_count()}, KeyBounds(layout_.key_count()), directory.Encode()};
  for (size_t block = 0; block < directory.block_count(); ++block) leaf.info.rows += directory.RowsOf(block);
  leaf.bounds.AddAround(directory.bounds, layout_.order().is_spatial());
  return leaf;
}

void RunWriter::AddLeaf(size_t slice, std::string_view bytes, const LeafDirectory& directory) {
  Add(LeafOf(slice, directory), bytes);
}

void RunWriter::AdoptLeaf(uint64_t number, const Section& file, const LeafDirectory& directory) {
  Adopt(LeafOf(0, directory), number, file);
}

void RunWriter::AdoptLeaf(const LeafInfo& info, KeyBounds bounds) {
  AddTagged(std::string(kOwnDirectoriesFeature), "");
  Adopt({0, info, std::move(bounds)}, info.number, info.file);
}

RunWriter::Leaf RunWriter::OpaqueLeafOf(size_t slice, std::string directory) const {
  Leaf leaf{slice, {}, KeyBounds(layout_.key_count()), std::move(directory)};
  const std::vector<Scalar> nulls(layout_.key_count());
  leaf.bounds.Add(nulls, nulls);
  return leaf;
}

void RunWriter::AddOpaqueLeaf(size_t slice, std::string_view bytes, std::string directory, uint64_t blocks,
                              uint64_t rows) {
  Leaf leaf = OpaqueLeafOf(slice, std::move(directory));
  leaf.info = {.rows = rows, .blocks = blocks};
  Add(std::move(leaf), bytes);
}

void RunWriter::AdoptOpaqueLeaf(size_t slice, uint64_t number, const Section& file, std::string directory) {
  Adopt(OpaqueLeafOf(slice, std::move(directory)), number, file);
}

void RunWriter::Adopt(Leaf leaf, uint64_t number, const Section& file) {
  elsewhere_.adopt(Run::LeafName(stem_, number, layout_), file.size);
  leaf.info.number = number;
  leaf.info.file = file;
  const std::scoped_lock lock(mutex_);
  leaves_.push_back(std::move(leaf));
}

void RunWriter::AddTagged(const std::string& tag, std::string bytes) {
  const std::scoped_lock lock(mutex_);
  tagged_[tag] = std::move(bytes);
}

void RunWriter::Add(Leaf leaf, std::string_view bytes) {
  leaf.info.file = {0, bytes.size(), Crc32(bytes)};
  std::unique_lock lock(mutex_);
  const uint64_t number = leaf.info.number = leaves_.size();
  leaves_.push_back(std::move(leaf));
  lock.unlock();
  write_(Run::LeafName(stem_, number, layout_), bytes);
}

RunRef RunWriter::Finish(const std::vector<RunFile>& files, bool by_mapped_names, std::string calendar) {
  RunHeader header{.layout = layout_, .by_mapped_names = by_mapped_names, .bounds = KeyBounds(layout_.key_count())};
  header.calendar = std::move(calendar);
  RunRef ref{.stem = stem_, .rows = rows_, .leaves = leaves_.size()};
  std::string out;
  std::ranges::stable_sort(leaves_, {}, &Leaf::slice);
  for (Leaf& leaf : leaves_) {
    if (!tagged_.contains(std::string(kOwnDirectoriesFeature)))
      leaf.info.directory = Section::Append(out, leaf.directory);
    header.leaves.push_back(leaf.info);
    header.bounds.Add(leaf.bounds.First(0), leaf.bounds.Last(0));
    ref.rows += leaf.info.rows;
    ref.bytes += leaf.info.file.size;
  }
  AddFiles(files, header, out);
  for (const auto& [tag, bytes] : tagged_) header.tagged[tag] = Section::Append(out, bytes);
  ref.required = header.RequiredFeatures();
  ref.header = Section::Append(out, header.Encode());
  ref.bytes += out.size();
  write_(Run::FileName(stem_), out);
  return ref;
}

LeafWriter::LeafWriter(RunWriter& run)
    : run_(run),
      primitives_(run.layout().primitives().size()),
      directory_{KeyBounds(run.layout().key_count()), primitives_.size()},
      leaf_(parquet::kMagic) {}

void LeafWriter::MoveTo(size_t slice) {
  if (slice != slice_) Finish();
  slice_ = slice;
}

void LeafWriter::Added() {
  const auto is_large = [](const PrimitiveData& data) {
    return data.bytes.size() + (data.size() * sizeof(int64_t)) > kBlockValueBytes;
  };
  if (room() == 0 || std::ranges::any_of(primitives_, is_large)) FlushBlock();
  if (leaf_.size() >= kLeafBytes) FlushLeaf();
}

void LeafWriter::Finish() {
  if (room() < kBlockRows) FlushBlock();
  if (directory_.block_count() > 0) FlushLeaf();
}

void LeafWriter::FlushBlock() {
  const std::vector<PrimitiveColumn>& primitives = run_.layout().primitives();
  std::vector<Scalar> first;
  std::vector<Scalar> last;
  for (size_t key = 0; key < run_.layout().key_count(); ++key) {
    first.push_back(primitives_[key].ScalarAt(primitives[key], 0));
    last.push_back(primitives_[key].ScalarAt(primitives[key], primitives_[key].size() - 1));
    for (size_t row = 0; run_.layout().order().is_spatial() && row < primitives_[key].size(); ++row) {
      const Scalar value = primitives_[key].ScalarAt(primitives[key], row);
      if (value < first.back()) first.back() = value;
      if (value > last.back()) last.back() = value;
    }
  }
  directory_.bounds.Add(first, last);
  for (size_t i = 0; i < primitives.size(); ++i) {
    const auto is_ancient = [&](int64_t value) { return value < primitives[i].modern_from; };
    if (primitives[i].modern_from != INT64_MIN && std::ranges::any_of(primitives_[i].integers, is_ancient))
      run_.NoteAncient();
    EncodePage(primitives[i], primitives_[i], page_);
    const std::string_view body = StoredBody(primitives[i], page_, compressed_);
    PageInfo page{leaf_.size(),
                  0,
                  static_cast<uint32_t>(body.size()),
                  static_cast<uint32_t>(page_.size()),
                  static_cast<uint32_t>(primitives_[i].size()),
                  Crc32(body)};
    AppendPageHeader(primitives[i], page, leaf_);
    page.header_size = static_cast<uint32_t>(leaf_.size() - page.offset);
    leaf_ += body;
    directory_.pages.push_back(page);
    primitives_[i].Clear();
  }
}

void LeafWriter::FlushLeaf() {
  AppendFooter(run_.layout(), directory_, leaf_);
  run_.AddLeaf(slice_, leaf_, directory_);
  directory_ = {KeyBounds(run_.layout().key_count()), primitives_.size()};
  leaf_ = parquet::kMagic;
}

}  // namespace lakedex
