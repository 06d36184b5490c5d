#include "duckdb/files/orc_times.h"

#include <algorithm>

#include "common/calendar.h"
#include "duckdb/base/time_zone.h"

namespace lakedex::duck {
namespace {

// ORC numbers a file's types in this order. Arrow has one more, between a map and its keys and values.
template <typename Schema, typename Visit>
void ForEachOrcType(Schema& schema, ArrowArray* array, uint64_t& id, const Visit& visit) {
  visit(id++, schema, array);
  const bool is_map = std::string_view(schema.format) == "+m";
  const ArrowSchema& parent = is_map ? *schema.children[0] : schema;
  if (is_map && array != nullptr) array = array->children[0];
  for (int64_t i = 0; i < parent.n_children; ++i) {
    ForEachOrcType(*parent.children[i], array == nullptr ? nullptr : array->children[i], id, visit);
  }
}

// The zone's latest offset without daylight saving, in microseconds.
int64_t StandardOffset(ClientContext& zone) {
  const auto offset = [&](int month) {
    const int64_t instant = DayOfDate({2037, month, 1}) * (kNanosPerDay / 1000);
    return LocalTimeIn(zone, instant) - instant;
  };
  return std::min(offset(1), offset(7));
}

const char* ArrowTimestamp(bool is_instant) {
  return is_instant ? "tsu:UTC" : "tsu:";
}

}  // namespace

bool HasTimestamp(const ArrowSchema& schema) {
  return std::string_view(schema.format).starts_with("ts") ||
         std::any_of(schema.children, schema.children + schema.n_children,
                     [](const ArrowSchema* child) { return HasTimestamp(*child); });
}

OrcTimes::OrcTimes(ClientContext& context, std::unique_ptr<orc::FarTimes> file, const ArrowSchema& schema)
    : context_(context), file_(std::move(file)) {
  uint64_t id = 1;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    ids_.push_back(id);
    ForEachOrcType(*schema.children[i], nullptr, id, [](uint64_t, ArrowSchema&, ArrowArray*) {});
  }
}

void OrcTimes::RestoreTypes(ArrowSchema& schema) const {
  uint64_t next = 0;
  ForEachOrcType(schema, nullptr, next, [&](uint64_t id, ArrowSchema& type, ArrowArray* /*array*/) {
    if (file_->columns().contains(id)) type.format = ArrowTimestamp(file_->columns().at(id));
  });
}

void OrcTimes::Restore(size_t stripe, const std::vector<int64_t>& selected, ArrowSchema& schema, ArrowArray& rows) {
  std::optional<orc::FarTimes::Stripe> stored;
  for (size_t i = 0; i < selected.size(); ++i) {
    uint64_t next = ids_.at(selected[i]);
    ForEachOrcType(*schema.children[i], rows.children[i], next, [&](uint64_t id, ArrowSchema& type, ArrowArray* array) {
      if (!file_->columns().contains(id)) return;
      if (std::string_view(type.format) != "l") Fail(ErrorKind::kCorrupt, "its types are out of order");
      if (!stored) stored.emplace(*file_, stripe);
      type.format = ArrowTimestamp(file_->columns().at(id));
      RestoreValues(*stored, id, *array);
    });
  }
}

void OrcTimes::RestoreValues(const orc::FarTimes::Stripe& stripe, uint64_t column, ArrowArray& array) {
  constexpr int64_t kMicrosPerSecond = 1'000'000;
  constexpr int64_t kStartOf2015 = 1'420'070'400 * kMicrosPerSecond;
  constexpr int64_t kMostSeconds = 9'000'000'000'000;
  constexpr int64_t kNanosPerMilli = 1'000'000;
  const auto* valid = static_cast<const uint8_t*>(array.buffers[0]);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): nothing else refers to the array
  auto* values = static_cast<int64_t*>(const_cast<void*>(array.buffers[1]));
  std::vector<int64_t> present;
  for (int64_t at = array.offset; at < array.offset + array.length; ++at) {
    if (valid == nullptr || ((valid[at / 8] >> (at % 8)) & 1) != 0) present.push_back(at);
  }
  const std::vector<int64_t> fractions = stripe.Fractions(column, present.size());
  ClientContext* zone = file_->columns().at(column) ? nullptr : InZone(stripe.zone());
  const int64_t start = zone == nullptr ? kStartOf2015 : InstantIn(*zone, kStartOf2015);
  // Java's old calendar classes, which its writer uses, know no local mean time: before 1900 they take standard time.
  constexpr int64_t kStartOf1900 = -2'208'988'800 * kMicrosPerSecond;
  const int64_t standard_until = zone != nullptr && file_->is_from_java() ? kStartOf1900 : INT64_MIN;
  const int64_t standard_offset = zone == nullptr ? 0 : StandardOffset(*zone);
  Vector times(LogicalType::TIMESTAMP_TZ);
  Vector local_times(LogicalType::TIMESTAMP);
  for (size_t first = 0; first < present.size(); first += STANDARD_VECTOR_SIZE) {
    const idx_t count = std::min<idx_t>(STANDARD_VECTOR_SIZE, present.size() - first);
    SetSize(times, count);
    for (idx_t i = 0; i < count; ++i) {
      const int64_t seconds = values[present[first + i]];
      const int64_t nanos = fractions[first + i];
      if (seconds > kMostSeconds || seconds < -kMostSeconds || nanos >= kNanosPerSecond || nanos <= -kNanosPerSecond) {
        Fail(ErrorKind::kCorrupt, "a timestamp is out of range");
      }
      int64_t micros = start + (seconds * kMicrosPerSecond);
      // Writers round milliseconds towards 1970 to get the seconds.
      if (micros < 0 && nanos >= kNanosPerMilli) micros -= kMicrosPerSecond;
      MutableData<int64_t>(times)[i] = micros + static_cast<int64_t>(FloorDivide(nanos, 1000));
    }
    if (zone != nullptr) db::VectorOperations::Cast(*zone, times, local_times, count);
    const auto* restored = FlatVector::GetData<int64_t>(zone == nullptr ? times : local_times);
    for (idx_t i = 0; i < count; ++i) {
      const int64_t instant = FlatVector::GetData<int64_t>(times)[i];
      values[present[first + i]] = instant < standard_until ? instant + standard_offset : restored[i];
    }
  }
}

ClientContext* OrcTimes::InZone(const std::string& zone) {
  if (zone.empty() || zone == "UTC" || zone == "GMT" || zone == "Etc/UTC") return nullptr;
  if (!zoned_) zoned_ = std::make_unique<db::Connection>(*context_.db);
  SetTimeZone(*zoned_->context, zone);
  return zoned_->context.get();
}

}  // namespace lakedex::duck
