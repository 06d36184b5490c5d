#include "duckdb/takeover/official_scan_info.h"

#include <typeinfo>

#include "common/bytes.h"

namespace lakedex::duck {
namespace {

// Before adding a build, compare the offsets below with its IcebergScanInfo, IcebergSnapshot and IcebergTableMetadata.
constexpr std::array<std::string_view, 1> kKnownBuilds = {"45163a28"};

constexpr size_t kInfoMetadata = 48;
constexpr size_t kInfoTransactionData = 56;
constexpr size_t kInfoSnapshot = 64;
constexpr size_t kInfoSchemaId = 72;
constexpr size_t kMetadataUuid = 0;
constexpr size_t kSnapshotId = 0;
constexpr size_t kSnapshotManifestList = 80;

// The same with its DeltaFunctionInfo and DeltaMultiFileList.
constexpr std::array<std::string_view, 1> kKnownDeltaBuilds = {"45c4087"};
constexpr size_t kDeltaInfoFiles = 8;
constexpr size_t kDeltaFilesVersion = sizeof(db::SimpleMultiFileList) + 48 + sizeof(std::mutex);

bool IsAmongBuilds(ClientContext& context, const char* extension, std::span<const std::string_view> builds) {
  auto info = db::ExtensionManager::Get(context).GetExtensionInfo(extension);
  if (!info) return false;
  const std::scoped_lock lock(info->lock);
  return info->install_info && std::ranges::find(builds, info->install_info->version) != builds.end();
}

const std::string& TextAt(const char* bytes) {
  return *reinterpret_cast<const std::string*>(bytes);
}

}  // namespace

bool IsKnownIcebergBuild(ClientContext& context) {
  return IsAmongBuilds(context, "iceberg", kKnownBuilds);
}

std::optional<CatalogRead> CatalogReadOf(ClientContext& context, const db::TableFunctionInfo& scan_info) {
  if (std::string_view(typeid(scan_info).name()) != "N6duckdb15IcebergScanInfoE" || !IsKnownIcebergBuild(context)) {
    return std::nullopt;
  }
  const auto* info = reinterpret_cast<const char*>(&scan_info);
  CatalogRead read{.table_uuid = AsciiLower(TextAt(LoadFixed<const char*>(info + kInfoMetadata) + kMetadataUuid)),
                   .schema_id = LoadFixed<int32_t>(info + kInfoSchemaId),
                   .has_writes = LoadFixed<const char*>(info + kInfoTransactionData) != nullptr};
  if (const auto* snapshot = LoadFixed<const char*>(info + kInfoSnapshot)) {
    read.snapshot_id = LoadFixed<int64_t>(snapshot + kSnapshotId);
    read.manifest_list = TextAt(snapshot + kSnapshotManifestList);
  }
  return read;
}

std::optional<int64_t> AttachedDeltaVersion(ClientContext& context, const db::TableFunctionInfo& scan_info) {
  if (std::string_view(typeid(scan_info).name()) != "N6duckdb17DeltaFunctionInfoE" ||
      !IsAmongBuilds(context, "delta", kKnownDeltaBuilds)) {
    return std::nullopt;
  }
  const auto* files = LoadFixed<const char*>(reinterpret_cast<const char*>(&scan_info) + kDeltaInfoFiles);
  const int64_t version = files == nullptr ? -1 : LoadFixed<int64_t>(files + kDeltaFilesVersion);
  return version < 0 ? std::nullopt : std::optional(version);
}

}  // namespace lakedex::duck
