#include "operations/definitions.h"

namespace lakedex {

Attributes DefiningOptions() {
  using enum DataType;
  Attributes options = {{"keys", kTexts}, {"include", kTexts}, {"kind"}};
  std::ranges::copy(OfAllKinds(&KindType::options), std::back_inserter(options));
  options.insert(options.end(), {{"format"}, {"options", kReaderOptions}, {"partitions"}});
  return options;
}

CreateOptions CreateOptionsOf(const Record& arguments) {
  const TextPairs reader_options = arguments.Pairs("options");
  return {.name = arguments.Text("name"),
          .source = arguments.Text("source"),
          .kind = {arguments.Text("kind"), arguments.List("keys"), arguments.List("include"), arguments},
          .format = arguments.Text("format"),
          .partitions = arguments.Text("partitions"),
          .if_not_exists = arguments.Flag("if_not_exists"),
          .replace = arguments.Flag("replace"),
          .reader_options = {reader_options.begin(), reader_options.end()}};
}

Attributes AdvisedColumns() {
  using enum DataType;
  Attributes columns = {{"name"}, {"source"}, {"kind"}, {"layout"}, {"keys", kTexts}, {"include", kTexts}};
  std::ranges::copy(OfAllKinds(&KindType::advised_columns), std::back_inserter(columns));
  columns.insert(columns.end(), {{"format"}, {"options"}, {"estimated_bytes", kInteger}, {"estimated_speedup", kReal}});
  return columns;
}

Record RecordOf(const advisor::Recommendation& advised) {
  const Definition& definition = advised.definition;
  Record row;
  row.Set("name", definition.name).Set("source", definition.source).Set("format", definition.format);
  row.Set("kind", std::string(definition.kind->type().name()));
  row.Set("keys", NamesOf(definition.keys, nullptr)).Set("include", NamesOf(definition.include, nullptr));
  definition.kind->Describe(row.List("keys"), row);
  return row.Set("estimated_bytes", advised.bytes).Set("estimated_speedup", advised.speedup);
}

}  // namespace lakedex
