#include "planner/cost.h"

#include <algorithm>
#include <cmath>

namespace lakedex::cost {

double WidthOf(const Field& column) {
  constexpr double kOfNumber = 8;
  constexpr double kOfString = 24;
  constexpr double kItemsPerList = 4;
  if (column.kind == TypeKind::kString || column.kind == TypeKind::kBinary) return kOfString;
  if (!column.is_nested()) return kOfNumber;
  double width = 0;
  for (const Field& child : column.children) width += WidthOf(child);
  return width * (column.kind == TypeKind::kStruct ? 1 : kItemsPerList);
}

double WidthOf(const ScanRequest& request, const Schema& schema) {
  double width = 0;
  for (size_t i = 0; i < request.columns.size(); ++i) {
    const Field& column = *request.columns[i];
    const auto parts = request.parts.find(i);
    if (parts == request.parts.end()) {
      width += WidthOf(column.stored());
      continue;
    }
    Term term = column.term();
    for (const FieldPath& path : parts->second) {
      term.path = path;
      width += WidthOf(schema.Resolve(term).value_or(column));
    }
  }
  return width;
}

double WidthOfChunks(size_t columns, double plain_bytes_per_row) {
  constexpr double kPerValue = 5;
  constexpr double kPerPlainByte = 1.6;
  return (static_cast<double>(columns) * kPerValue) + (plain_bytes_per_row * kPerPlainByte);
}

double WidthInBlocks(const Field& column) {
  // Blocks have no dictionaries, and nested values are put together a row at a time.
  constexpr double kSlowdown = 1.5;
  return WidthOf(column) * (column.is_nested() || PhysicalOf(column) == Physical::kBytes ? kSlowdown : 1);
}

uint64_t MostJoinKeys(uint64_t table_rows) {
  constexpr uint64_t kRowsPerKey = 256;
  constexpr uint64_t kAlways = 256;
  return std::clamp(table_rows / kRowsPerKey, kAlways, kMostLookupKeys);
}

double OfListing(size_t groups) {
  constexpr double kPerGroup = 20;
  return kPerGroup * static_cast<double>(groups);
}

double OfDataFiles(const FileTotals& files, size_t table_columns, double width) {
  constexpr double kPerFile = 80;
  constexpr double kPerFooterColumn = 2;
  constexpr double kPerByte = 0.0005;
  return (static_cast<double>(files.files) * (kPerFile + (kPerFooterColumn * static_cast<double>(table_columns)))) +
         (static_cast<double>(files.rows) * width * kPerByte);
}

FileTotals FilesWith(uint64_t rows, const FileTotals& files) {
  const uint64_t count = std::min(rows, files.files);
  return {count, count == 0 ? 0 : files.rows / files.files * count};
}

bool AreFewRows(double rows, double rows_in_file) {
  constexpr double kAlways = 1024;
  constexpr double kLargestShare = 0.125;
  return rows <= std::max(kAlways, rows_in_file * kLargestShare);
}

double OfFetch(const Fetch& fetch, size_t table_columns, double width) {
  constexpr double kRowsPerPage = 20'000;
  constexpr double kPerFile = 60;
  constexpr double kPerChunk = 5;
  // Beside decoding them too.
  constexpr double kShareForUnpacking = 0.55;
  constexpr double kPerValue = 0.03;
  constexpr double kPerByte = 0.002;
  const FileTotals hit = FilesWith(static_cast<uint64_t>(std::ceil(fetch.rows)), fetch.files);
  if (hit.files == 0) return 0;
  const auto files = static_cast<double>(hit.files);
  if (!fetch.has_pages || !AreFewRows(fetch.rows / files, static_cast<double>(hit.rows) / files))
    return OfDataFiles(hit, table_columns, width);
  const auto columns = static_cast<double>(fetch.columns);
  const double pages = std::max(files, static_cast<double>(hit.rows) / kRowsPerPage);
  // A page is unpacked as far as its last wanted row: half of it for one, and nearly all for many.
  const double unpacked = fetch.rows / (fetch.rows + (2 * pages));
  return (files * (kPerFile + (kPerChunk * columns))) +
         (OfDataFiles({0, hit.rows}, 0, width) * unpacked * kShareForUnpacking) +
         (fetch.rows * ((kPerValue * columns) + (kPerByte * width)));
}

double OfBlocks(const Blocks& blocks, const Reading& reading) {
  const auto& [primitives, width, follows_pointers, fetches, is_spatial] = reading;
  constexpr double kPerBlock = 1.5;
  constexpr double kPerPage = 0.8;
  constexpr double kPerDecodedByte = 0.00015;
  constexpr double kPerDeliveredByte = 0.0001;
  constexpr double kPerPointer = 0.01;
  constexpr double kPerFetchedRow = 0.03;
  // In a spatial order nothing can be searched, so before a fetch the keys of every entry in a block are compared.
  constexpr double kPerComparedEntry = 0.05;
  const double per_row = (width * kPerDecodedByte) + (fetches && is_spatial ? kPerComparedEntry : 0);
  const double per_wanted_row =
      (width * kPerDeliveredByte) + (follows_pointers ? kPerPointer : 0) + (fetches ? kPerFetchedRow : 0);
  return (static_cast<double>(blocks.count) * (kPerBlock + (kPerPage * static_cast<double>(primitives)))) +
         (static_cast<double>(blocks.rows) * per_row) + (static_cast<double>(blocks.wanted_rows) * per_wanted_row);
}

}  // namespace lakedex::cost
