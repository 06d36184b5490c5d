#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "common/text.h"

namespace lakedex {

enum class ErrorKind : uint8_t {
  kUsage,            // the caller asked for something that makes no sense
  kNotFound,         // a file, table or index is not there
  kStorage,          // the store failed or refused
  kCorrupt,          // bytes are not what their format or checksum says
  kIndexDamaged,     // one of lakedex's own files is missing or corrupt
  kHomeUnreachable,  // the store failed or refused to give one of lakedex's own files
  kUnsupported,      // valid input that lakedex does not read
  kConflict,         // another writer got in the way; trying again may work
  kInterrupted,
};

// The one way in which the core reports failure. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Parts>
[[noreturn]] void Fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, Concat(parts...));
}

// A parser's refusal of an input that is past a limit. As with kCorrupt, `Parsing` adds the file's name.
struct PastLimit : Error {
  explicit PastLimit(const std::string& clause) : Error(ErrorKind::kUnsupported, clause) {}
};

// Runs a parser, and adds the file's name to what it finds wrong.
template <typename Parse>
auto Parsing(std::string_view path, const Parse& parse) -> decltype(parse()) {
  try {
    return parse();
  } catch (const PastLimit& error) {
    Fail(ErrorKind::kUnsupported, "Cannot read ", Quote(path), ": ", error.what());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    Fail(ErrorKind::kCorrupt, Quote(path), " is damaged: ", error.what());
  }
}

// Runs a read of a file that a table's metadata names. If it is missing, that is damage and not a wrong name.
template <typename Read>
auto ReadingListed(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    Fail(ErrorKind::kStorage, error.what(), " The table's metadata lists this file. Its snapshot may have expired.");
  }
}

}  // namespace lakedex
