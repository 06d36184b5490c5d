#include "index/state.h"

#include <algorithm>
#include <array>

namespace lakedex {
namespace {

constexpr std::array<std::string_view, 3> kStatusNames = {"ACTIVE", "DELETED", "GONE"};

// A stem becomes part of a path, so it must not be able to lead out of the index's folder.
std::string ParseStem(const Json& json) {
  if (json.Text().find_first_not_of("0123456789abcdef-") != std::string_view::npos) {
    Fail(ErrorKind::kCorrupt, Quote(json.Text()), " is not a file name of lakedex's");
  }
  return json.String();
}

JsonObject JsonOfRun(const RunRef& run) {
  JsonObject json;
  json.Add("stem", run.stem)
      .Add("header", run.header.ToJson())
      .Add("rows", static_cast<int64_t>(run.rows))
      .Add("leaves", static_cast<int64_t>(run.leaves))
      .Add("bytes", static_cast<int64_t>(run.bytes))
      .Add("checked", int64_t{run.is_checked ? 1 : 0});
  if (!run.required.empty()) json.Add("requires", std::vector(run.required.begin(), run.required.end()));
  if (run.mapped != Mapped::kNo) json.Add("mapped", static_cast<int64_t>(run.mapped));
  if (const auto& pages = run.pages) {
    json.Add("pages", JsonObject()
                          .Add("stem", pages->stem)
                          .Add("header", pages->header.ToJson())
                          .Add("bytes", static_cast<int64_t>(pages->bytes)));
  }
  return json;
}

RunRef RunOfJson(const Json& json, const Definition& definition) {
  const auto count = [](const Json& number) { return static_cast<uint64_t>(number.Integer()); };
  RunRef run{ParseStem(json["stem"]), Section::FromJson(json["header"]),
             count(json["rows"]),     count(json["leaves"]),
             count(json["bytes"]),    json["checked"].IntegerOr(0) != 0 || definition.format == "iceberg"};
  for (std::string& feature : json["requires"].Strings()) run.required.insert(std::move(feature));
  run.mapped =
      static_cast<Mapped>(std::clamp<int64_t>(json["mapped"].IntegerOr(0), 0, static_cast<int64_t>(Mapped::kFully)));
  if (const Json pages = json["pages"]; !pages.is_null()) {
    run.pages = {ParseStem(pages["stem"]), Section::FromJson(pages["header"]), count(pages["bytes"])};
  }
  return run;
}

}  // namespace

std::string_view TokenOf(std::string_view file_name) {
  return file_name.substr(0, file_name.find('-'));
}

std::string_view StemOf(std::string_view file_name) {
  return file_name.substr(0, file_name.find_first_of("-.", TokenOf(file_name).size() + 1));
}

uint64_t IndexState::Bytes() const {
  uint64_t bytes = cover ? cover->section.size : 0;
  for (const RunRef& run : runs) bytes += run.bytes + (run.pages ? run.pages->bytes : 0);
  return bytes;
}

Features IndexState::RequiredFeatures() const {
  Features all;
  for (const RunRef& run : runs) all.insert(run.required.begin(), run.required.end());
  return all;
}

std::set<std::string, std::less<>> IndexState::Stems() const {
  std::set<std::string, std::less<>> stems;
  for (const RunRef& run : runs) {
    stems.insert(run.stem);
    if (run.pages) stems.insert(run.pages->stem);
  }
  if (cover) stems.insert(cover->stem);
  return stems;
}

JsonObject IndexState::ToJson() const {
  std::vector<JsonObject> run_items;
  run_items.reserve(runs.size());
  for (const RunRef& run : runs) run_items.push_back(JsonOfRun(run));
  JsonObject json;
  json.Add("token", token)
      .Add("time_ms", time_ms)
      .Add("operation", operation)
      .Add("version", version)
      .Add("state", kStatusNames.at(static_cast<size_t>(status)))
      .Add("definition", definition.ToJson())
      .Add("runs", run_items)
      .Add("revoked", revoked)
      .Add("retained_from", retained_from)
      .Add("last_with_other_runs", last_with_other_runs);
  if (snapshot_id) json.Add("snapshot", JsonObject().Add("id", *snapshot_id).Add("time_ms", snapshot_time_ms));
  if (cover) json.Add("cover", JsonObject().Add("stem", cover->stem).Add("section", cover->section.ToJson()));
  return json;
}

IndexState IndexState::FromJson(int64_t number, const Json& json) {
  const auto* status = std::ranges::find(kStatusNames, json["state"].Text());
  if (status == kStatusNames.end()) Fail(ErrorKind::kCorrupt, "its state is unknown");
  IndexState state{.number = number,
                   .token = json["token"].String(),
                   .time_ms = json["time_ms"].Integer(),
                   .operation = json["operation"].String(),
                   .version = json["version"].Integer(),
                   .status = static_cast<Status>(status - kStatusNames.begin()),
                   .definition = Definition::FromJson(json["definition"]),
                   .revoked = json["revoked"].Strings(),
                   .retained_from = json["retained_from"].Integer(),
                   .last_with_other_runs = std::min(number - 1, json["last_with_other_runs"].Integer())};
  if (state.retained_from < 0 || state.retained_from > number) Fail(ErrorKind::kCorrupt, "it retains no entry");
  for (const Json& run : json["runs"].Items()) state.runs.push_back(RunOfJson(run, state.definition));
  if (const Json snapshot = json["snapshot"]; !snapshot.is_null()) {
    state.snapshot_id = snapshot["id"].Integer();
    state.snapshot_time_ms = snapshot["time_ms"].Integer();
  }
  if (const Json cover = json["cover"]; !cover.is_null()) {
    state.cover = {ParseStem(cover["stem"]), Section::FromJson(cover["section"])};
  }
  return state;
}

size_t IndexState::MemoryBytes() const {
  return sizeof(IndexState) + (runs.size() * 2 * sizeof(RunRef)) + (definition.include.size() * sizeof(ColumnRef));
}

}  // namespace lakedex
