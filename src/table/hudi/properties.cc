#include "table/hudi/properties.h"

#include "storage/path.h"

namespace lakedex::hudi {
namespace {

// Java's format, as far as Java writes it.
class Settings {
 public:
  explicit Settings(std::string_view text) {
    for (std::string_view line : Split(text, '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      const size_t equals = line.find('=');
      if (line.starts_with('#') || equals == std::string_view::npos) continue;
      values_[std::string(line.substr(0, equals))] = Unescaped(line.substr(equals + 1));
    }
  }

  std::string Get(const std::string& name, const std::string& fallback = "") const {
    const auto found = values_.find("hoodie." + name);
    return found == values_.end() || found->second.empty() ? fallback : found->second;
  }

  static std::vector<std::string> List(const std::string& text) {
    std::vector<std::string> items;
    for (const std::string_view item : Split(text, ',')) {
      if (!item.empty()) items.emplace_back(item);
    }
    return items;
  }

 private:
  static std::string Unescaped(std::string_view text) {
    std::string plain;
    for (size_t i = 0; i < text.size(); ++i) {
      // A \u stays, since the schema's JSON reads it the same way.
      if (text[i] == '\\' && i + 1 < text.size() && text[i + 1] != 'u') ++i;
      plain += text[i];
    }
    return plain;
  }

  std::map<std::string, std::string> values_;
};

[[noreturn]] void FailSetting(std::string_view what, std::string_view value) {
  Fail(ErrorKind::kUnsupported, "The Hudi ", what, " ", Quote(value), " is not supported.");
}

std::string PayloadOf(const Settings& settings) {
  return settings.Get("compaction.payload.class");
}

bool IsStock(const std::string& payload, std::string_view name) {
  return payload == Concat("org.apache.hudi.common.model.", name);
}

bool IsDms(const std::string& payload) {
  return IsStock(payload, "AWSDmsAvroPayload") || payload == "org.apache.hudi.payload.AWSDmsAvroPayload";
}

MergeRule RuleOf(const Settings& settings) {
  if (const std::string partial = settings.Get("table.partial.update.mode", "NONE"); partial != "NONE") {
    FailSetting("partial update mode", partial);
  }
  const std::string mode = settings.Get("record.merge.mode");
  if (mode == "COMMIT_TIME_ORDERING") return MergeRule::kLatestWrite;
  if (mode == "EVENT_TIME_ORDERING") return MergeRule::kHighestOrdering;
  if (!mode.empty() && mode != "CUSTOM") FailSetting("merge mode", mode);

  const std::string payload = PayloadOf(settings);
  const bool by_event_time = IsStock(payload, "DefaultHoodieRecordPayload") || IsStock(payload, "EventTimeAvroPayload");
  if (!payload.empty() && !by_event_time && !IsStock(payload, "OverwriteWithLatestAvroPayload") && !IsDms(payload)) {
    FailSetting("merge class", payload);
  }
  constexpr const char* kByEventTime = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
  constexpr const char* kByCommitTime = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
  constexpr const char* kByPayload = "00000000-0000-0000-0000-000000000000";
  const std::string id = settings.Get("record.merge.strategy.id");
  const std::string strategy = id.empty() ? settings.Get("compaction.record.merger.strategy", kByEventTime) : id;
  if (strategy != kByEventTime && strategy != kByCommitTime && strategy != kByPayload) {
    FailSetting("merge strategy", strategy);
  }
  if (by_event_time) return MergeRule::kHighestOrdering;
  // Hudi 1.0 brought both settings, and changed what the other payloads mean.
  if (mode.empty() && id.empty()) return MergeRule::kLogsOverBase;
  if (IsDms(payload)) return MergeRule::kLatestUpdate;
  return payload.empty() && strategy == kByEventTime ? MergeRule::kHighestOrdering : MergeRule::kLatestWrite;
}

std::optional<DeleteMarker> MarkerOf(const Settings& settings) {
  for (const std::string prefix : {"record.merge.property.hoodie.payload.delete.", "payload.delete."}) {
    DeleteMarker marker{settings.Get(prefix + "field"), settings.Get(prefix + "marker")};
    if (marker.field.empty()) continue;
    if (marker.text.empty()) FailSetting("delete marker field without a marker,", marker.field);
    return marker;
  }
  return IsDms(PayloadOf(settings)) ? std::optional(DeleteMarker{"Op", "D"}) : std::nullopt;
}

}  // namespace

Properties::Properties(const std::string& path, std::string_view text) {
  const Settings settings(text);
  version = ParseInteger(settings.Get("table.version")).value_or(-1);
  const std::string type = settings.Get("table.type");
  if (version < 0 || (type != "COPY_ON_WRITE" && type != "MERGE_ON_READ")) {
    Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: it lacks the table's version or type");
  }
  if (version != 6 && version != 8 && version != 9) FailSetting("table version", std::to_string(version));
  const std::string base = AsciiLower(settings.Get("table.base.file.format", "parquet"));
  if (base != "parquet" && base != "orc") FailSetting("base file format", base);
  if (settings.Get("table.format", "native") != "native") FailSetting("table format", settings.Get("table.format"));
  if (!settings.Get("bootstrap.base.path").empty()) FailSetting("setting", "hoodie.bootstrap.base.path");
  for (const char* flag : {"datasource.write.drop.partition.columns", "table.multiple.base.file.formats.enable"}) {
    if (settings.Get(flag) == "true") FailSetting("setting", Concat("hoodie.", flag));
  }
  timeline_folder = std::string(ParentOf(path)) + (version > 6 ? "/" + settings.Get("timeline.path", "timeline") : "");
  history_folder = Concat(timeline_folder, "/", settings.Get("timeline.history.path", "history"));
  has_utc_instants = settings.Get("table.timeline.timezone") == "UTC";
  base_format = base == "orc" ? FileFormat::kOrc : FileFormat::kParquet;
  has_meta_fields = settings.Get("populate.meta.fields") != "false";
  create_schema = settings.Get("table.create.schema");
  // A copy-on-write table's writers have done all the merging.
  if (type == "MERGE_ON_READ") {
    merge_rule = RuleOf(settings);
    delete_marker = MarkerOf(settings);
  }
  ordering_fields = Settings::List(settings.Get("table.ordering.fields", settings.Get("table.precombine.field")));
  const std::string keys = settings.Get("table.keygenerator.type", settings.Get("table.keygenerator.class"));
  if (keys == "SIMPLE" || keys == "COMPLEX" || keys == "org.apache.hudi.keygen.SimpleKeyGenerator" ||
      keys == "org.apache.hudi.keygen.ComplexKeyGenerator") {
    partition_fields = Settings::List(settings.Get("table.partition.fields"));
  }
}

}  // namespace lakedex::hudi
