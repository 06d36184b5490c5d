#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "duckdb/compat/api.h"

namespace lakedex::duck {

// The arguments of a table function. A named one that is NULL counts as not given.
class Arguments {
 public:
  explicit Arguments(const db::TableFunctionBindInput& input)
      : positional_(input.inputs), named_(input.named_parameters) {}

  std::string Text(int position, std::string_view what) const {
    if (positional_[position].IsNull()) Fail(ErrorKind::kUsage, "The ", what, " must not be NULL.");
    return db::StringValue::Get(positional_[position]);
  }

  const Value* Find(const char* name) const {
    const auto found = named_.find(Name(name));
    return found == named_.end() || found->second.IsNull() ? nullptr : &found->second;
  }

  std::string Text(const char* name) const { return Get<std::string>(name).value_or(""); }
  bool Flag(const char* name) const { return Get<bool>(name).value_or(false); }
  std::optional<int64_t> Integer(const char* name) const { return Get<int64_t>(name); }

  // A list of texts, or one text.
  std::vector<std::string> Texts(const char* name) const {
    const Value* given = Find(name);
    if (given == nullptr) return {};
    if (given->type().id() != LogicalTypeId::LIST) return {given->ToString()};
    std::vector<std::string> texts;
    for (const Value& item : db::ListValue::GetChildren(*given)) {
      if (item.IsNull()) Fail(ErrorKind::kUsage, "The list ", name, " must not hold NULL.");
      texts.push_back(item.ToString());
    }
    return texts;
  }

 private:
  template <typename T>
  std::optional<T> Get(const char* name) const {
    const Value* given = Find(name);
    return given == nullptr ? std::nullopt : std::optional(given->GetValue<T>());
  }

  db::vector<Value> positional_;
  NamedArguments named_;
};

}  // namespace lakedex::duck
