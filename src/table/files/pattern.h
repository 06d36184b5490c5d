#pragma once

#include "table/data_file.h"

namespace lakedex::files {

// A source of plain files: one file, a folder, or a glob.
class Pattern {
 public:
  struct Files {
    // By name, but for empty texts.
    std::vector<StoredFile> listed;
    // If set, accepts those of them whose names do not tell whether they are data.
    NameTest is_doubtful;
  };

  explicit Pattern(const std::string& source);

  static bool IsGlob(std::string_view source) { return source.find_first_of("*?[") != std::string_view::npos; }
  // By its extension, under that of a compression.
  static std::optional<FileFormat> FormatOf(std::string_view name);

  // Absolute.
  const std::string& source() const { return source_; }
  // The same, as an index records it. A relative source in a working folder with a key=value name keeps "/./" where
  // its own part begins.
  std::string root() const;
  // One of its files' paths, without that working folder, which is no partition.
  std::string AsSpelled(const std::string& path) const { return path.substr(implied_); }
  // The source up to the folder before its first wildcard.
  const std::string& base() const { return base_; }
  // The same for a folder and the globs that start in it, so that an index of one serves the others.
  std::string TableId(FileFormat format) const { return Concat(FormatName(format), ":", base_); }

  // Whether a file of its format at `path` would be one of the table's.
  bool Reaches(std::string_view path) const;
  // Sets `format` if it has no value. Fails if nothing matches.
  Files List(Store& store, std::optional<FileFormat>& format) const;

 private:
  Files ListFolder(Store& store, std::optional<FileFormat>& format) const;

  std::string source_;
  // The length of the working folder in `source_`, with its slash, if that matters.
  size_t implied_ = 0;
  std::string base_;
  std::vector<std::string> glob_;
};

}  // namespace lakedex::files
