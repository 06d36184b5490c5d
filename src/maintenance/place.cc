#include "maintenance/place.h"

#include <fnmatch.h>

#include <algorithm>

#include "maintenance/lookup.h"
#include "maintenance/removal.h"
#include "storage/azure_url.h"
#include "storage/path.h"
#include "table/open.h"

namespace lakedex {
namespace {

constexpr std::string_view kWildcards = "*?[";

bool HasWildcard(std::string_view path) {
  return path.find_first_of(kWildcards) != std::string_view::npos;
}

// Up to the folder before the first wildcard.
std::string_view BaseOf(std::string_view path) {
  return HasWildcard(path) ? ParentOf(path.substr(0, path.find_first_of(kWildcards))) : path;
}

// Each cloud's URLs have several spellings. On Azure, one without an account may mean any.
std::string Comparable(std::string_view path, std::string_view other) {
  const std::string_view scheme = RemoteScheme(path);
  if (IsAzurePath(path)) {
    AzureUrl url{std::string(path)};
    if (IsAzurePath(other) && AzureUrl(std::string(other)).host.empty()) url.host.clear();
    return url.AsBlob();
  }
  if (scheme == "gcs") return Concat("gs", path.substr(scheme.size()));
  return scheme.starts_with("s3") ? Concat("s3", path.substr(scheme.size())) : std::string(path);
}

// The folder of an Iceberg table that is given by a metadata file.
std::string_view TableFolder(std::string_view path) {
  if (!path.ends_with("metadata.json") && !path.ends_with("metadata.json.gz")) return path;
  return NameOf(ParentOf(path)) == "metadata" ? ParentOf(ParentOf(path)) : ParentOf(path);
}

// A link can lead to the same folder by another path.
bool IsSameFolder(Store& store, const std::string& left, const std::string& right) {
  if (left == right) return true;
  if (IsRemote(left) || IsRemote(right)) return false;
  try {
    const auto one = store.Stat(left);
    const auto other = one ? store.Stat(right) : std::nullopt;
    return other && !one->version.empty() && one->version == other->version;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    return false;  // a folder that may not be looked at is not the one that was just opened
  }
}

bool IsRefusal(const Error& error) {
  return error.kind() == ErrorKind::kUsage || error.kind() == ErrorKind::kUnsupported;
}

// Null if the answer is that nothing is there.
std::shared_ptr<const Snapshot> OpenIfThere(const Io& io, const std::string& source) {
  try {
    return OpenTable(io, {source});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return nullptr;
  }
}

bool IsCatalogAbsent(const Io& io, const std::string& source) {
  try {
    return MayNameCatalogTable(source) && !io.host.FindInCatalog(source);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return false;
  }
}

}  // namespace

TableFate TableFate::Of(const Io& io, const Definition& definition) {
  try {
    return {Kind::kPresent, OpenTableOf(io, definition)};
  } catch (const Error& error) {
    if (IsOfPlainFiles(definition) && IsRefusal(error)) return {Kind::kUnreadable, nullptr, error};
    if (error.kind() != ErrorKind::kNotFound || IsCatalogAbsent(io, definition.source)) throw;
    const auto other = IsOfPlainFiles(definition) ? nullptr : OpenIfThere(io, definition.source);
    if (other && other->info().table_id == definition.table_id) return {Kind::kPresent, other};
    return {other ? Kind::kReplaced : Kind::kMissing, nullptr, error};
  }
}

bool IsOfPlainFiles(const Definition& definition) {
  return FileFormatNamed(definition.format).has_value();
}

bool PlainFileExists(Store& store, const Definition& definition, const DataFile& listed) {
  const auto is_at = [&](const std::string& path) {
    const auto info = store.Stat(path);
    return info && static_cast<int64_t>(Fingerprint(info->version)) == listed.generation;
  };
  const std::string_view name = std::string_view(listed.name).substr(1);
  return is_at(Concat(BaseOf(definition.source), name)) ||
         (definition.source.ends_with(name) && is_at(definition.source));
}

bool Overlap(std::string_view left, std::string_view right) {
  const std::string one = Comparable(left, right);
  const std::string other = Comparable(right, left);
  if (BaseOf(one) == BaseOf(other)) return true;
  const auto ones = Split(one, '/');
  const auto others = Split(other, '/');
  const auto matches = [](std::string_view glob, std::string_view name) {
    return glob == name || fnmatch(std::string(glob).c_str(), std::string(name).c_str(), 0) == 0;
  };
  for (size_t i = 0; i < std::min(ones.size(), others.size()); ++i) {
    if (ones[i] == "**" || others[i] == "**") return true;
    if (HasWildcard(ones[i]) && HasWildcard(others[i])) continue;
    if (!matches(ones[i], others[i]) && !matches(others[i], ones[i])) return false;
  }
  return true;
}

Place::Place(const Workspace& work, const std::string& source) : work_(work) {
  try {
    table_ = OpenTable(work.io, {source});
  } catch (const Error& error) {
    // The table may have been dropped, or be files that only an index's own format and options can read.
    if (source.empty() || (error.kind() != ErrorKind::kNotFound && !IsRefusal(error))) throw;
    RequirePlainUrl(source);
    error_ = error;
  }
  if (table_ && table_->info().format == "iceberg") paths_.emplace_back(TableFolder(table_->info().metadata_path));
  paths_.emplace_back(TableFolder(AbsolutePath(source)));
  if (table_) names_.insert(AsciiLower(table_->info().root));
  names_.insert(AsciiLower(source));
}

bool Place::IsAt(const std::string& source) const {
  return std::ranges::any_of(paths_, [&](const std::string& path) {
    return IsSameFolder(work_.io.store, Comparable(BaseOf(path), source),
                        Comparable(BaseOf(TableFolder(source)), path));
  });
}

bool Place::Holds(const Index& index) const {
  const IndexState state = Salvage(work_.io, index);
  const Definition& definition = state.definition;
  if (table_ && definition.table_id == table_->info().table_id) return true;
  const std::string& source = definition.source;
  if (!MayNameCatalogTable(source)) {
    const auto overlaps = [&](const std::string& path) { return Overlap(path, source); };
    return IsAt(source) || (IsOfPlainFiles(definition) && std::ranges::any_of(paths_, overlaps));
  }
  if (names_.contains(AsciiLower(source))) return true;
  const std::string& folder = definition.metadata_folder;
  if (!folder.empty() && IsAt(NameOf(folder) == "metadata" ? std::string(ParentOf(folder)) : folder)) return true;
  // The catalog may have given the index's name to the table that is here now.
  const auto named = table_ && table_->info().format == "iceberg" ? OpenIfThere(work_.io, source) : nullptr;
  return named && named->info().table_id == table_->info().table_id;
}

std::vector<Registration> Place::Indexes() const {
  std::vector<Registration> found;
  const auto home = OpenHome(work_);
  for (const auto& [name, registration] : home->indexes()) {
    work_.io.host.CheckInterrupt();
    try {
      if ((table_ && registration.table_id == table_->info().table_id) || Holds(work_.home.IndexOf(registration))) {
        found.push_back(registration);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kIndexDamaged) throw;
      // Nothing shows that it is of another place, unless it has just been removed.
      const auto now = OpenHome(work_);
      const Registration* still = now->Find(name);
      if (still != nullptr && still->id == registration.id) found.push_back(registration);
    }
  }
  return found;
}

bool Place::MayOwn(const Index& orphan) const {
  if (table_ && NameOf(orphan.folder()).starts_with(Home::IdPrefix(table_->info().table_id))) return true;
  try {
    return Holds(orphan);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIndexDamaged) throw;
    // A build writes its definition first, so entries without one are what a removal left, of whichever table.
    return !work_.io.store.ListFiles(orphan.folder(), {IsEntryFile}).empty();
  }
}

void Place::RequireTable() const {
  if (error_) throw Error(*error_);
}

}  // namespace lakedex
