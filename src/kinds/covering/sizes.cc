#include <cmath>
#include <numeric>

#include "index/runs/page.h"
#include "kinds/covering/covering.h"
#include "planner/cost.h"

namespace lakedex::covering {
namespace {

using advisor::Sample;

// Its header, and its entries in the footer and the directory.
constexpr double kBytesPerPage = 95;
constexpr size_t kMostBlocks = 32;

void AddValue(const PrimitiveColumn& primitive, const Scalar& value, PrimitiveData& data) {
  if (value.is_null()) return data.AddNull(primitive, 0, 0);
  data.definitions.push_back(primitive.max_definition);
  if (primitive.holds_integers()) {
    data.integers.push_back(static_cast<int64_t>(value.integer()));
  } else if (primitive.holds_reals()) {
    data.reals.push_back(value.real());
  } else {
    data.AddBytes(value.is_bytes() ? value.bytes() : ToBigEndian(value.integer()));
  }
}

// The size of an index, from the sample put in its order and encoded as its leaves would be.
class EntrySizes final : public advisor::Sizes {
 public:
  EntrySizes(std::shared_ptr<const Covering> kind, std::vector<Term> keys, const Sample& sample, const Schema& schema)
      : spread_(sample), sample_(&sample), schema_(schema), kind_(std::move(kind)), keys_(std::move(keys)) {}

  double OfKeys() override;
  double OfColumn(const Term& term) override;

 private:
  using Fill = std::function<void(uint32_t row, PrimitiveData& data)>;

  // Picks the sample, and fills `all_` and `quarter_`, unless that is done.
  void Arrange();
  void Sort();
  double OfPrimitive(const PrimitiveColumn& primitive, const Fill& fill);
  double OfRows(const PrimitiveColumn& primitive, const Fill& fill, const std::vector<uint32_t>& order) const;
  std::vector<uint32_t> RowsIfDependent(const Sample::Column& column) const;
  double OfUnseenValues(const Sample::Column& column) const;

  const Sample& spread_;
  // That one, or the one with long stretches.
  const Sample* sample_;
  const Schema& schema_;
  std::shared_ptr<const Covering> kind_;
  std::vector<Term> keys_;
  // The sample's rows in the index's order: all, and those of every fourth stretch.
  std::vector<uint32_t> all_;
  std::vector<uint32_t> quarter_;
  std::optional<double> of_keys_;
  std::map<Term, double> of_columns_;
};

void EntrySizes::Sort() {
  std::vector<const Sample::Column*> keys;
  keys.reserve(keys_.size());
  for (const Term& key : keys_) keys.push_back(sample_->Find(key));
  all_.resize(sample_->rows().size());
  std::iota(all_.begin(), all_.end(), 0);
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    std::ranges::stable_sort(all_, {}, [&](uint32_t row) { return (*key)->ranks[row]; });
  }
  if (const std::vector<uint64_t> places = kind_->PlacesOf(keys); !places.empty()) {
    std::ranges::stable_sort(all_, {}, [&](uint32_t row) { return places[row]; });
  }
}

// Where the index keeps the table's neighbours together, the ends of short stretches would decide how it packs.
void EntrySizes::Arrange() {
  constexpr double kMostlyNeighbours = 0.8;
  if (!all_.empty()) return;
  Sort();
  double neighbours = 0;
  for (size_t i = 1; i < all_.size(); ++i) {
    neighbours += spread_.rows()[all_[i]].stretch == spread_.rows()[all_[i - 1]].stretch ? 1 : 0;
  }
  if (neighbours > kMostlyNeighbours * static_cast<double>(all_.size())) sample_ = &spread_.WithLongStretches();
  if (sample_ != &spread_) Sort();
  std::ranges::copy_if(all_, std::back_inserter(quarter_),
                       [&](uint32_t row) { return sample_->rows()[row].stretch % 4 == 1; });
}

// Per row.
double EntrySizes::OfRows(const PrimitiveColumn& primitive, const Fill& fill,
                          const std::vector<uint32_t>& order) const {
  PrimitiveData data;
  std::string page;
  std::string compressed;
  double bytes = 0;
  double rows = 0;
  const size_t step = kBlockRows * (1 + ((order.size() - 1) / (kBlockRows * kMostBlocks)));
  for (size_t first = 0; first < order.size(); first += step) {
    data.Clear();
    for (size_t i = first; i < std::min(first + kBlockRows, order.size()); ++i) fill(order[i], data);
    EncodePage(primitive, data, page);
    bytes += static_cast<double>(StoredBody(primitive, page, compressed).size()) + kBytesPerPage;
    rows += static_cast<double>(data.size());
  }
  return bytes / rows;
}

// The more rows are sorted, the more alike neighbours are. So the trend from a quarter of the sample to all of it is
// carried on to the table's size.
double EntrySizes::OfPrimitive(const PrimitiveColumn& primitive, const Fill& fill) {
  constexpr double kLeastShare = 0.2;
  const auto rows = static_cast<double>(sample_->table().rows);
  const auto sampled = static_cast<double>(all_.size());
  const double now = OfRows(primitive, fill, all_);
  if (rows <= sampled || quarter_.size() < kBlockRows || quarter_.size() == all_.size()) return now * rows;
  const double fall =
      (OfRows(primitive, fill, quarter_) - now) / std::log(sampled / static_cast<double>(quarter_.size()));
  return std::clamp(now - (fall * std::log(rows / sampled)), now * kLeastShare, now) * rows;
}

// If the column follows from the first key: a row for each key, as often as the table has that key. The sample has each
// far fewer times, and so hides how well such a column packs.
std::vector<uint32_t> EntrySizes::RowsIfDependent(const Sample::Column& column) const {
  constexpr size_t kFewestPairs = 100;
  const Sample::Column& key = *sample_->Find(keys_.front());
  const auto repeats = static_cast<size_t>(
      std::lround(static_cast<double>(sample_->table().rows) / spread_.Find(keys_.front())->distinct));
  if (kind_->is_spatial() || repeats < 2 || all_.size() >= sample_->table().rows) return {};
  std::vector<uint32_t> rows;
  size_t pairs = 0;
  for (size_t i = 1; i < all_.size(); ++i) {
    if (key.ranks[all_[i]] == key.ranks[all_[i - 1]]) {
      if (column.ranks[all_[i]] != column.ranks[all_[i - 1]]) return {};
      ++pairs;
    } else if (rows.size() < kMostBlocks * kBlockRows) {
      rows.insert(rows.end(), std::min(repeats, kBlockRows), all_[i]);
    }
  }
  return pairs < kFewestPairs ? std::vector<uint32_t>() : rows;
}

// A few huge values can make up most of a column. The sample misses them, but the footers count them.
double EntrySizes::OfUnseenValues(const Sample::Column& column) const {
  // Parquet's length of a value, and its place in a dictionary.
  constexpr double kOverhead = 8;
  if (PhysicalOf(column.field) != Physical::kBytes) return 0;
  double seen = 0;
  for (const uint32_t rank : column.ranks) {
    if (column.values[rank].is_bytes()) seen += static_cast<double>(column.values[rank].bytes().size());
  }
  const auto in_table = spread_.BytesOf(column.field);
  if (!in_table) return 0;
  const double unseen = in_table->plain - kOverhead - (seen / static_cast<double>(column.ranks.size()));
  return std::max(0.0, unseen) * (in_table->stored / in_table->plain) * static_cast<double>(spread_.table().rows);
}

double EntrySizes::OfKeys() {
  if (of_keys_) return *of_keys_;
  double bytes = 0;
  Arrange();
  for (const Term& key : keys_) bytes += OfColumn(key);
  for (const auto pointer : {&Sample::Row::file, &Sample::Row::position}) {
    bytes += OfPrimitive({}, [&](uint32_t row, PrimitiveData& data) {
      data.definitions.push_back(0);
      data.integers.push_back(sample_->rows()[row].*pointer);
    });
  }
  return *(of_keys_ = bytes);
}

double EntrySizes::OfColumn(const Term& term) {
  constexpr double kUsualCompression = 0.5;
  const auto [known, is_new] = of_columns_.try_emplace(term);
  if (!is_new) return known->second;
  if (spread_.Find(term) == nullptr) {
    const Field field = schema_.Resolve(term).value();
    const auto in_table = spread_.BytesOf(field);
    const double width = in_table ? in_table->stored : cost::WidthOf(field) * kUsualCompression;
    return known->second = width * static_cast<double>(sample_->table().rows);
  }
  Arrange();
  const Sample::Column* column = sample_->Find(term);
  const PrimitiveColumn primitive = Layout({column->field}, 1).primitives().front();
  const Fill fill = [&](uint32_t row, PrimitiveData& data) {
    AddValue(primitive, column->values[column->ranks[row]], data);
  };
  known->second = OfPrimitive(primitive, fill);
  if (const std::vector<uint32_t> rows = RowsIfDependent(*column); !rows.empty()) {
    known->second = std::min(known->second, OfRows(primitive, fill, rows) * static_cast<double>(sample_->table().rows));
  }
  return known->second += OfUnseenValues(*column);
}

}  // namespace

std::unique_ptr<advisor::Sizes> Covering::SizesOn(const std::vector<Term>& keys, const Sample& sample,
                                                  const Schema& schema) const {
  return std::make_unique<EntrySizes>(shared_from_this(), keys, sample, schema);
}

}  // namespace lakedex::covering
