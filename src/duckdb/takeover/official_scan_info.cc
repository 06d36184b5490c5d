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

const std::string& TextAt(const char* bytes) {
  return *reinterpret_cast<const std::string*>(bytes);
}

}  // namespace

bool IsKnownIcebergBuild(ClientContext& context) {
  auto info = db::ExtensionManager::Get(context).GetExtensionInfo("iceberg");
  if (!info) return false;
  const std::scoped_lock lock(info->lock);
  return info->install_info && std::ranges::find(kKnownBuilds, info->install_info->version) != kKnownBuilds.end();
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

}  // namespace lakedex::duck
