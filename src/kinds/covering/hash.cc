#include "common/hash.h"

#include <bit>
#include <cmath>

#include "kinds/covering/covering.h"

namespace lakedex::covering {
namespace {

constexpr int kDefaultBuckets = 200;
constexpr int kMostBuckets = 100'000;

template <typename T>
uint32_t HashFixed(T value, uint32_t seed) {
  if constexpr (std::is_floating_point_v<T>)
    value = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + 0;
  return Murmur3({reinterpret_cast<const char*>(&value), sizeof(T)}, seed);
}

// Spark has UUIDs as strings.
std::string UuidText(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    text += Concat(i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", Hex(static_cast<uint8_t>(bytes[i]), 2));
  }
  return text;
}

uint32_t HashValue(const Scalar& value, const Field& column, uint32_t seed) {
  if (value.is_null()) return seed;
  if (column.kind == TypeKind::kUuid) return SparkMurmur3(UuidText(value.bytes()), seed);
  switch (PhysicalOf(column)) {
    case Physical::kBytes:
      return SparkMurmur3(value.bytes(), seed);
    case Physical::kFixed16:
      return SparkMurmur3(ToShortestBigEndian(value.integer()), seed);
    case Physical::kFloat:
      return HashFixed(static_cast<float>(value.real()), seed);
    case Physical::kDouble:
      return HashFixed(value.real(), seed);
    case Physical::kInt64:
      return HashFixed(static_cast<int64_t>(value.integer()), seed);
    default:
      return HashFixed(static_cast<int32_t>(value.integer()), seed);
  }
}

// Turns ranges of the table's keys into ranges that start with the bucket. A whole key lies in one bucket, and anything
// else in all of them.
std::vector<KeyRange> InBuckets(KeyRanges ranges, const Layout& layout) {
  constexpr size_t kMostRanges = 200'000;
  const int buckets = layout.order().buckets();
  std::vector<KeyRange> found;
  const auto add = [&](int bucket, const KeyRange& range) {
    found.push_back({{Scalar::Integer(bucket)}, range.next});
    std::ranges::copy(range.prefix, std::back_inserter(found.back().prefix));
  };
  for (const KeyRange& range : ranges) {
    if (range.prefix.size() + 1 == layout.table_keys().size() && range.next.is_point()) {
      std::vector<Scalar> key = range.prefix;
      key.push_back(range.next.low);
      add(layout.order().BucketOf(key, layout), range);
      continue;
    }
    if (found.size() + buckets > kMostRanges || range.is_everything()) return {KeyRange()};
    for (int bucket = 0; bucket < buckets; ++bucket) add(bucket, range);
  }
  std::ranges::stable_sort(found, {}, [](const KeyRange& range) { return range.prefix.front().integer(); });
  return found;
}

// By the bucket that Spark's hash partitioning gives the keys, then by the keys.
class ByBucket final : public Covering {
 public:
  explicit ByBucket(int buckets) : buckets_(buckets) {}

  std::string_view layout() const override { return kHashLayout.name; }
  uint64_t number() const override { return kHashLayout.number; }
  int buckets() const override { return buckets_; }

  // An int and a long hash differently, so a run's own types count.
  int BucketOf(Key key, const Layout& layout) const override {
    constexpr uint32_t kSparkSeed = 42;
    uint32_t hash = kSparkSeed;
    for (size_t i = 0; i < key.size(); ++i) hash = HashValue(key[i], layout.table_keys()[i], hash);
    return ((static_cast<int32_t>(hash) % buckets_) + buckets_) % buckets_;
  }

  std::unique_ptr<KeySearch> Search(const Predicate& /*predicate*/, KeyRanges ranges,
                                    const Layout& layout) const override {
    return std::make_unique<KeySearch>(InBuckets(ranges, layout));
  }

  std::vector<uint64_t> PlacesOf(const std::vector<const advisor::Sample::Column*>& keys) const override {
    std::vector<uint64_t> places;
    places.reserve(keys.front()->ranks.size());
    for (const uint32_t rank : keys.front()->ranks) places.push_back(Murmur3(Concat(rank)) % buckets_);
    return places;
  }

 private:
  int buckets_;
};

KindPtr MakeByBucket(int64_t buckets, size_t /*key_count*/) {
  if (buckets < 1 || buckets > kMostBuckets) {
    Fail(ErrorKind::kUsage, "The number of buckets must be from 1 to ", kMostBuckets, ".");
  }
  return std::make_shared<ByBucket>(static_cast<int>(buckets));
}

// One number for all, since a join needs equal ones: a few tasks for each core, and none of them long.
int BucketsFor(const advisor::Model& model) {
  constexpr uint64_t kTasksPerCore = 4;
  constexpr uint64_t kRowsPerTask = 4'000'000;
  if (model.workload().cores == 0) return kDefaultBuckets;
  for (const Definition& index : model.present()) {
    if (index.kind->number() == kHashLayout.number) return index.kind->entry_order()->buckets();
  }
  uint64_t tasks = kTasksPerCore * model.workload().cores;
  for (const advisor::TableModel& table : model.tables()) {
    tasks = std::max(tasks, table.sample.value().table().rows / kRowsPerTask);
  }
  return static_cast<int>(std::min<uint64_t>(std::bit_ceil(tasks), kMostBuckets));
}

void SuggestByBucket(const advisor::Model& model, const advisor::ScanModel& scan, std::set<advisor::Design>& designs) {
  // Fewer distinct values would fill buckets unevenly.
  constexpr double kFewestHashed = 10'000;
  for (const auto& [shuffle, cost] : scan.shuffles) {
    const KindPtr kind = std::make_shared<ByBucket>(BucketsFor(model));
    if (shuffle.needs_all_keys) designs.insert({kind, {shuffle.keys.begin(), shuffle.keys.end()}});
    for (const Term& key : shuffle.keys) {
      if (!shuffle.needs_all_keys && model.SampleOf(scan).Find(key)->distinct >= kFewestHashed)
        designs.insert({kind, {key}});
    }
  }
}

}  // namespace

const LayoutType kHashLayout = {"hash", 1, kDefaultBuckets, MakeByBucket, SuggestByBucket};

}  // namespace lakedex::covering
