#include <mutex>
#include <utility>

#include "jni/commands.h"
#include "jni/wire.h"
#include "maintenance/kind_upkeep.h"

namespace lakedex::jni {
namespace {

// In a batch of rows, a varint has one of these in its lowest three bits, and above them a key or a file's number.
enum class Item : uint8_t { kRow, kBytes, kInteger, kWideInteger, kReal, kLooseText, kLooseNumber, kLooseOther };

// What an executor needs to know of the index.
std::string EncodeLayout(const Layout& layout) {
  std::string out;
  PutList(out, layout.table_keys(), [](std::string& to, const Field& key) { key.Encode(to); });
  PutVarint(out, layout.kind()->number());
  layout.kind()->EncodeParameters(out);
  return out;
}

Layout DecodeLayout(ByteReader in) {
  std::vector<Field> keys = ReadList(in, [](ByteReader& list) { return Field::Decode(list); });
  const size_t count = keys.size();
  const uint64_t number = in.Varint();
  return {std::move(keys), count, DecodeKind(number, count, in)};
}

// A task's sink lasts from one call to the next.
struct OpenSink {
  std::unique_ptr<ValueSink> sink;
  std::string pieces;
};

struct OpenSinks {
  std::mutex mutex;
  uint64_t last = 0;
  std::map<uint64_t, std::shared_ptr<OpenSink>> all;
};

OpenSinks& SharedSinks() {
  static auto* const sinks = new OpenSinks();
  return *sinks;
}

void Feed(ByteReader in, ValueSink& sink) {
  using Loose = ValueSink::Loose;
  while (!in.done()) {
    const uint64_t head = in.Varint();
    const size_t key = head / 8;
    switch (static_cast<Item>(head % 8)) {
      case Item::kRow:
        sink.StartRow(key, in.Varint());
        break;
      case Item::kBytes:
        sink.AddBytes(key, in.String());
        break;
      case Item::kInteger:
        sink.AddInteger(key, in.Zigzag());
        break;
      case Item::kWideInteger:
        sink.AddInteger(key, FromBigEndian(in.String()));
        break;
      case Item::kReal:
        sink.AddReal(key, in.Fixed<double>());
        break;
      case Item::kLooseText:
        sink.AddLoose(key, Loose::kText, in.String());
        break;
      case Item::kLooseNumber:
        sink.AddLoose(key, Loose::kNumber, in.String());
        break;
      case Item::kLooseOther:
        sink.AddLoose(key, Loose::kOther, "");
    }
  }
}

// The driver holds Spark's shuffle under a number.
class SparkExchange final : public Exchange {
 public:
  SparkExchange(const Jvm& jvm, std::string number, bool by_mapped_names)
      : jvm_(jvm), number_(std::move(number)), by_mapped_names_(by_mapped_names) {}

  std::string Notes() override { return jvm_.Ask("exchange_notes", number_); }

  std::vector<uint64_t> Gather(std::string_view parameters, RunWriter& run) override {
    std::string arguments = number_;
    PutString(arguments, run.elsewhere().stem_path);
    PutString(arguments, parameters);
    const std::string answer = jvm_.Ask("exchange_gather", arguments);
    std::vector<uint64_t> slices;
    for (ByteReader in(answer); !in.done();) {
      slices.push_back(in.Varint());
      const uint64_t number = in.Varint();
      const Section file = Section::Decode(in);
      run.AdoptOpaqueLeaf(slices.back(), number, file, ReadText(in));
    }
    return slices;
  }

  bool by_mapped_names() const override { return by_mapped_names_; }

 private:
  const Jvm& jvm_;
  std::string number_;
  bool by_mapped_names_;
};

}  // namespace

std::unique_ptr<Exchange> JvmEngine::Scatter(const Io& /*io*/, const EntrySource& source, size_t partitions) {
  std::string arguments;
  PutString(arguments, EncodeLayout(source.layout));
  PutVarint(arguments, partitions);
  PutFlag(arguments, !source.files.empty());
  if (!source.files.empty()) arguments += Describe(source);
  // The readers do not tell whether they needed the name mapping.
  const bool by_mapped_names = !source.files.empty() && source.on_missing == MissingColumnPolicy::kFill;
  return std::make_unique<SparkExchange>(jvm_, jvm_.Ask("exchange_scatter", arguments), by_mapped_names);
}

// Takes the layout and the number of partitions. Gives the sink's number.
std::string OpenScatter(ByteReader& in) {
  const Layout layout = DecodeLayout(ByteReader(in.String()));
  auto open = std::make_shared<OpenSink>();
  open->sink = layout.kind()->upkeep().exchange_tasks()->Scatter(
      layout, in.Varint(), [&out = open->pieces](size_t partition, std::string_view piece) {
        PutVarint(out, partition);
        PutString(out, piece);
      });
  OpenSinks& sinks = SharedSinks();
  const std::scoped_lock lock(sinks.mutex);
  sinks.all[++sinks.last] = std::move(open);
  std::string number;
  PutVarint(number, sinks.last);
  return number;
}

// Takes a sink's number, whether to close it afterwards, and Items. Gives partitions, each with a piece.
std::string ScatterRows(ByteReader& in) {
  const uint64_t number = in.Varint();
  const bool is_last = in.Varint() != 0;
  OpenSinks& sinks = SharedSinks();
  std::unique_lock lock(sinks.mutex);
  const std::shared_ptr<OpenSink> open = sinks.all.at(number);
  if (is_last) sinks.all.erase(number);
  lock.unlock();
  Feed(ByteReader(in.rest()), *open->sink);
  if (is_last) open->sink->Finish();
  return std::exchange(open->pieces, {});
}

// Takes the layout, the stem's path, the parameters, the partition, the first of a million numbers for leaves, and
// pieces.
std::string GatherPieces(const Io& io, ByteReader& in) {
  const Layout layout = DecodeLayout(ByteReader(in.String()));
  const std::string_view stem_path = in.String();
  const std::string_view parameters = in.String();
  const size_t partition = in.Varint();
  uint64_t number = in.Varint();
  std::string out;
  const auto write = [&](uint64_t slice, std::string_view bytes, const std::string& directory) {
    io.store.Write(Run::LeafName(stem_path, number, layout), bytes);
    PutVarint(out, slice);
    PutVarint(out, number++);
    Section{0, bytes.size(), Crc32(bytes)}.Encode(out);
    PutString(out, directory);
  };
  layout.kind()->upkeep().exchange_tasks()->Gather(io, parameters, partition, in.rest(), write);
  return out;
}

}  // namespace lakedex::jni
