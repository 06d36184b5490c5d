#pragma once

#include "table/data_file.h"

namespace lakedex::files {

// A source of plain files: one file, a folder, or a glob.
class Pattern {
 public:
  // `source` is absolute.
  explicit Pattern(const std::string& source);

  static bool IsGlob(std::string_view source) { return source.find_first_of("*?[") != std::string_view::npos; }
  // By its extension, under that of a compression.
  static std::optional<FileFormat> FormatOf(std::string_view name);

  const std::string& source() const { return source_; }
  // The same for a folder and the globs that start in it, so that an index of one serves the others.
  std::string TableId(FileFormat format) const { return Concat(FormatName(format), ":", base_); }

  // Whether a file of its format at `path` would be one of the table's.
  bool Reaches(std::string_view path) const;
  // Those that match, by name, but for empty texts. Sets `format` if it has no value. Fails if there are none.
  std::vector<StoredFile> List(Store& store, std::optional<FileFormat>& format) const;

 private:
  std::vector<StoredFile> ListFolder(Store& store, std::optional<FileFormat>& format) const;

  std::string source_;
  // The source up to the folder before its first wildcard.
  std::string base_;
  std::vector<std::string> glob_;
};

}  // namespace lakedex::files
