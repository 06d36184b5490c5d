#include "duckdb/base/arguments.h"
#include "duckdb/base/settings.h"
#include "duckdb/takeover/takeover.h"
#include "storage/path.h"
#include "table/iceberg/locate.h"

namespace lakedex::duck {
namespace {

// The official guess is the last name in the order of the alphabet, not of the numbers.
std::string LastByName(Store& store, const std::string& folder, const std::string& suffix) {
  const std::vector<std::string> names = store.List(folder);
  for (const char* prefix : {"v", ""}) {
    std::string last;
    for (const std::string& name : names) {
      if (name.starts_with(prefix) && name.ends_with(suffix) && name > last) last = name;
    }
    if (!last.empty()) return Concat(folder, "/", last);
  }
  return "";
}

std::string PathOfVersion(Store& store, const std::string& folder, const std::string& version,
                          const std::string& suffix) {
  for (const char* prefix : {"/v", "/"}) {
    std::string path = Concat(folder, prefix, version, suffix);
    if (store.Stat(path)) return path;
  }
  return "";
}

// The metadata file that the official function reads for these arguments, or one without a path.
iceberg::MetadataFile OfficialMetadata(ClientContext& context, const Io& io, const std::string& given,
                                       const Arguments& arguments) {
  const std::string codec = arguments.Text("metadata_compression_codec");
  if (!codec.empty() && codec != "gzip" && codec != "none") return {};
  const std::string suffix = codec == "gzip" ? ".gz.metadata.json" : ".metadata.json";
  if (given.ends_with(".json")) {
    if (arguments.Flag("allow_moved_paths") || (codec == "gzip" && !given.ends_with(suffix))) return {};
    return {AbsolutePath(given)};
  }
  const std::string folder = AbsolutePath(given) + "/metadata";
  const std::string version = arguments.Find("version") == nullptr ? "?" : arguments.Text("version");
  if (version != "?" && !version.ends_with(".text") && !version.ends_with(".txt")) {
    return {PathOfVersion(io.store, folder, version, suffix)};
  }
  const std::string hint = Concat(folder, "/", version == "?" ? "version-hint.text" : version);
  bool has_hint = false;
  const auto hinted = iceberg::ThroughHint(io, hint, suffix, [&] {
    has_hint = true;
    return PathOfVersion(io.store, folder, io.store.Read(hint), suffix);
  });
  if (hinted) return {*hinted};
  return {!has_hint && version == "?" && DuckDbGuessesVersions(context) ? LastByName(io.store, folder, suffix) : ""};
}

}  // namespace

Replacement ForIcebergScan(const OfficialCall& call) {
  if (!call.HasOnlyOptions({"allow_moved_paths", "metadata_compression_codec", "snapshot_from_id",
                            "snapshot_from_timestamp", "version"})) {
    return {};
  }
  const Arguments arguments(call.input);
  SnapshotChoice choice;
  if (const Value* id = arguments.Find("snapshot_from_id")) choice.id = static_cast<int64_t>(id->GetValue<uint64_t>());
  if (const Value* time = arguments.Find("snapshot_from_timestamp")) {
    choice.as_of_ms = time->GetValueUnsafe<int64_t>() / 1000;
  }
  const iceberg::MetadataFile file = OfficialMetadata(call.context, call.io, call.path, arguments);
  if (file.path.empty() || (choice.id && choice.as_of_ms)) return {};
  if (!arguments.Flag("allow_moved_paths")) {
    return {iceberg::OpenMetadata(call.io, file, choice, iceberg::PathRule::kAsRecorded)};
  }
  return {iceberg::OpenMetadata(call.io, file, choice, iceberg::PathRule::kFollowMoves), call.PathAsPrefix()};
}

}  // namespace lakedex::duck
