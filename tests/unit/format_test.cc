#include <catch.hpp>

#include "index/runs/run_writer.h"
#include "maintenance/lookup.h"
#include "operations/definitions.h"
#include "support/lake.h"

namespace lakedex::testing {
namespace {

const Extractor kWords{.name = "words", .version = 2, .number = 99, .gives_several = true};

TEST_CASE("a file that requires no feature is of format 1") {
  REQUIRE_THAT(Seal(JsonObject().Add("a", 1)), Catch::EndsWith("\",\"format\":1,\"body\":{\"a\":1}}\n"));
}

TEST_CASE("a required feature raises the format, and an unknown one is refused by its name") {
  const std::string known = Seal(JsonObject().Add("a", 1), {std::string(kCastFeature)});
  REQUIRE_THAT(known, Catch::Contains(R"("format":2,"requires":["cast"])"));
  REQUIRE(Sealed("entry", known).body()["a"].Integer() == 1);
  REQUIRE_THROWS_WITH(Sealed("entry", Seal(JsonObject(), {"cast", "teleport"})),
                      Catch::Contains("'teleport'") && Catch::Contains("Upgrade"));
}

TEST_CASE("a run keeps tagged sections, and names the features that it requires") {
  Lake lake;
  Process process(lake);
  const Io& io = process.work.io;
  const Index index("i", "/elsewhere");
  const Layout layout({{.id = 1, .name = "id", .cast = "some zone"}}, 1, DefineKind({.keys = {"id"}}, nullptr));
  RunWriter writer("0123456789abcdef-0", layout,
                   [&](const std::string& name, std::string_view bytes) { io.store.Write(index.PathOf(name), bytes); });
  writer.AddTagged("later", "its bytes");
  const RunRef ref = writer.Finish({{{.name = "./a.parquet"}}}, false, "");
  REQUIRE(ref.required == Features{"cast"});

  const Run run(io, index, ref);
  REQUIRE(run.header().calendar.empty());
  REQUIRE(run.ReadTagged(io, "later") == "its bytes");
  REQUIRE_FALSE(run.ReadTagged(io, "other"));

  process.Create();
  IndexState state = OpenIndex(process.work, "i").state;
  REQUIRE(state.RequiredFeatures().empty());
  state.runs.push_back(ref);
  REQUIRE(IndexState::FromJson(state.number, JsonDocument(state.ToJson().Text()).root()).RequiredFeatures() ==
          ref.required);
}

TEST_CASE("an extractor is stored with its version, and an unknown one is refused by that name") {
  Lake lake;
  Process process(lake);
  process.Create();
  Definition definition = OpenIndex(process.work, "i").state.definition;
  const auto stored = [&] { return Definition::FromJson(JsonDocument(definition.ToJson().Text()).root()); };
  definition.keys.front().term.extractor = FindExtractor("lower");
  REQUIRE(stored().keys.front().term.extractor == FindExtractor("lower"));
  definition.keys.front().term.extractor = &kWords;
  REQUIRE_THROWS_WITH(stored(), Catch::Contains("'words@2'") && Catch::Contains("Upgrade"));
}

TEST_CASE("the term of an extractor that gives several keys is a list") {
  const Schema schema{{{.id = 1, .name = "text", .kind = TypeKind::kString}, {.id = 2, .name = "number"}}};
  Term term(1);
  term.extractor = &kWords;
  const Field keys = schema.Resolve(term).value_or(Field());
  REQUIRE(keys.name == "words(text)");
  REQUIRE(keys.TypeName() == "list<string>");
  REQUIRE(keys.term().Parent() == Term(1));
  term.id = 2;
  REQUIRE_FALSE(schema.Resolve(term));
}

TEST_CASE("every kind comes back from its stored forms and from its options") {
  const std::vector<Record> all = {
      Record().Set("keys", Texts{"a", "b"}), Record().Set("keys", Texts{"a", "b"}).Set("layout", "zorder"),
      Record().Set("keys", Texts{"a", "b"}).Set("layout", "hash").Set("buckets", int64_t{8}),
      Record()
          .Set("sketches", TextPairs{{"a", "minmax"}, {"a", "bloom"}, {"b", "values"}})
          .Set("false_positive_rate", 0.25)};
  const auto add_key = [](const std::string& column) { return column == "a" ? 0 : 1; };
  for (const Record& options : all) {
    const Definition definition{.keys = {{1, "a"}, {2, "b"}},
                                .kind = DefineKind(CreateOptionsOf(options).kind, add_key)};
    std::string parameters;
    definition.kind->EncodeParameters(parameters);
    ByteReader in(parameters);
    for (const KindPtr& kind : {definition.kind, DecodeKind(definition.kind->number(), 2, in),
                                Definition::FromJson(JsonDocument(definition.ToJson().Text()).root()).kind}) {
      REQUIRE(kind->Options({"a", "b"}, {}).values() == options.values());
    }
  }
}

}  // namespace

}  // namespace lakedex::testing
