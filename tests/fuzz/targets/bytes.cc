// The targets whose input is one file or text.

#include "common/calendar.h"
#include "common/compression.h"
#include "storage/s3/xml.h"
#include "table/avro/columns.h"
#include "table/deletion_vector.h"
#include "table/files/hive.h"
#include "table/parse_term.h"
#include "targets.h"

namespace lakedex::fuzz {
namespace {

Schema SchemaForTerms() {
  const Field text{.id = 4, .name = "city", .kind = TypeKind::kString};
  const Field number{.id = 5, .name = "n"};
  const Field ids{.id = 2, .name = "ids", .kind = TypeKind::kMap, .children = {text, number}};
  const Field ranks{.id = 3, .name = "a.b", .kind = TypeKind::kMap, .children = {number, text}};
  return {{{.id = 1, .name = "place", .kind = TypeKind::kStruct, .children = {text, ids}}, ids, ranks, text}};
}

void FeedTerm(const std::string& text) {
  static const Schema kSchema = SchemaForTerms();
  const Term term = ParseTerm(kSchema, text).term();
  if (ParseTerm(kSchema, TermText(kSchema, term)).term() != term) throw std::logic_error("a term changed in its text");
}

}  // namespace

void FeedAvro(std::string_view input) {
  const avro::File file(input);
  file.ForEachRecord(avro::Skip);
  if (avro::RecordCursor(file).Next() != nullptr) avro::FirstRecordAsJson(input);
  RequireDistinct(avro::ColumnsOf(file.root()));
}

void FeedVector(std::string_view input) {
  const Bitmap positions = DecodeDeletionVector(input);
  Bitmap copy = Bitmap::Deserialize(positions.Serialize());
  copy.Add(1);
  copy.AddAll(positions);
  uint64_t visited = 0;
  positions.ForEachIn(0, 1000, [&](uint64_t position) { visited += positions.Contains(position) ? 1 : 0; });
  if (!copy.ContainsAll(positions) || visited != positions.CountIn(0, 1000)) {
    throw std::logic_error("a bitmap contradicts itself");
  }
}

// The first letter picks the parser.
void FeedText(std::string_view input) {
  if (input.empty()) return;
  const std::string text(input.substr(1));
  std::string plain;
  switch (input.front()) {
    case 'x':
      s3::ParseListing(text);
      s3::TextOf(text, "Code");
      break;
    case 'c':
      FeedTerm(text);
      break;
    case 't':
      FormatIsoMillis(static_cast<int64_t>(ParseIsoNanos(text) / 1'000'000));
      break;
    case 'n':
      ToShortestBigEndian(ParseUnscaled(text, 2));
      break;
    case 'z':
      Gunzip(text, plain);
      break;
    default:
      files::HivePartitions({text});
  }
}

}  // namespace lakedex::fuzz
