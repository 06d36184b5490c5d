#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/error.h"

namespace lakedex {

using Texts = std::vector<std::string>;
using TextPairs = std::vector<std::pair<std::string, std::string>>;
using Datum = std::variant<bool, int64_t, double, std::string, Texts, TextPairs>;

enum class DataType : uint8_t {
  kFlag,
  kInteger,
  kReal,
  kText,
  kTexts,
  // From columns to texts. An argument may give a column several, each as a pair, or none, as an empty text.
  kTextsByColumn,
  // TextPairs too. Each engine has its own way to write them.
  kReaderOptions,
};

// A parameter of an operation, or a column of its result.
struct Attribute {
  const char* name;
  DataType type = DataType::kText;
  // For the message about an argument that is missing or malformed.
  const char* hint = "";
};

using Attributes = std::vector<Attribute>;

// Named values that no engine owns: the arguments of an operation, or a row of its result. What is not set is NULL.
class Record {
 public:
  Record& Set(std::string_view name, Datum value);
  Record& Set(std::string_view name, std::unsigned_integral auto value)
    requires(!std::same_as<decltype(value), bool>)
  {
    return Set(name, Datum(static_cast<int64_t>(value)));
  }
  template <typename T>
  Record& Set(std::string_view name, const std::optional<T>& value) {
    return value ? Set(name, *value) : *this;
  }
  Record& SetUnlessEmpty(std::string_view name, const std::string& text) {
    return text.empty() ? *this : Set(name, text);
  }

  // In the order in which they were set.
  const std::vector<std::pair<std::string, Datum>>& values() const { return values_; }
  const Datum* Find(std::string_view name) const;
  // Whether it is set, and no empty list.
  bool Has(std::string_view name) const;

  template <typename T>
  std::optional<T> Get(std::string_view name) const {
    const Datum* value = Find(name);
    return value == nullptr ? std::nullopt : std::optional(std::get<T>(*value));
  }
  bool Flag(std::string_view name) const { return Get<bool>(name).value_or(false); }
  std::optional<int64_t> Integer(std::string_view name) const { return Get<int64_t>(name); }
  std::optional<double> Real(std::string_view name) const { return Get<double>(name); }
  std::string Text(std::string_view name) const { return Get<std::string>(name).value_or(""); }
  Texts List(std::string_view name) const { return Get<Texts>(name).value_or(Texts()); }
  TextPairs Pairs(std::string_view name) const { return Get<TextPairs>(name).value_or(TextPairs()); }

 private:
  std::vector<std::pair<std::string, Datum>> values_;
};

// The place of what a user wrote among `choices`, in any case. Nothing means the first.
size_t Choice(std::string_view what, const std::string& given, const Texts& choices);

}  // namespace lakedex
