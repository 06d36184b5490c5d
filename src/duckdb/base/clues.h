#pragma once

#include "common/value_set.h"
#include "duckdb/base/terms.h"

namespace lakedex::duck {

// Where the scalars of a value come from: each of them, at any depth, is NULL or follows from a leaf within `term`.
struct Origin {
  enum class Form : uint8_t {
    // It is that leaf.
    kLeaf,
    // It is a substring of that leaf, perhaps in another letter case.
    kSubstring,
    // It is a part of that leaf's JSON or VARIANT, or such a part as text.
    kJson,
    // It is such a part, cast to an integer or a double.
    kJsonNumber,
  };

  Term term;
  Form form = Form::kLeaf;
  // Whether the value is the term's own.
  bool is_term = false;
  // Whether a cast has given the leaves a type that they may not have in a table.
  bool is_widened = false;
  // What holds if the value has any scalar or element; and, if it `is_element`, if it is not NULL.
  Condition known;
  bool is_element = false;
};

// Joins what `read` makes of the parts of a condition, as its ANDs and ORs say.
Condition ReadConjunctions(const Expression& condition, const std::function<Condition(const Expression&)>& read);

// Reads the clues that SQL conditions give. What it does not understand gives none.
class ClueReader {
 public:
  // For references that are no terms.
  using Resolve = std::function<std::optional<Origin>(const ColumnReference&)>;

  // `terms` must outlive the reader.
  ClueReader(ClientContext& context, const TermReader& terms, Resolve resolve = nullptr)
      : context_(context), terms_(terms), resolve_(std::move(resolve)) {}

  // In clues.cc. They leave it to PredicateReader to compare a scalar term with constants.
  Condition Read(const Expression& condition) const;
  Condition ReadComparison(const Comparison& comparison) const;

  // In origins.cc.
  std::optional<Origin> OriginOf(const Expression& expression) const;
  static std::optional<Origin> ElementOf(std::optional<Origin> list);

 private:
  Condition ReadSimple(const Expression& condition) const;
  Condition ReadCall(const FunctionCall& call) const;
  Condition ReadPattern(const FunctionCall& call) const;
  // `count` is at least 1.
  Condition ReadCount(const Expression& count) const;
  // Some element of `list` is true.
  Condition ReadSomeTrue(const Expression& list) const;
  // Some scalar of `operand` is one of the constants' values; or of the elements of the only constant, a list.
  Condition ReadOneOf(const Expression& operand, std::span<const Expression* const> constants,
                      bool is_list = false) const;
  std::optional<std::string> TextAt(const FunctionCall& call, size_t place) const;

  std::optional<Origin> OriginOfCall(const FunctionCall& call) const;
  std::optional<Origin> OriginOfComprehension(const FunctionCall& call) const;
  std::optional<Origin> OriginOfBranches(const std::vector<const Expression*>& branches) const;
  std::optional<Origin> OriginInJson(const FunctionCall& call, Origin json) const;
  // For the body of the call's lambda, whose elements have that origin.
  std::pair<ClueReader, const Expression*> Within(const FunctionCall& call, std::optional<Origin> list) const;

  ClientContext& context_;
  const TermReader& terms_;
  Resolve resolve_;
  // Within a lambda.
  std::optional<Origin> element_;
  idx_t element_input_ = 0;
};

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names);
bool IsEmptyList(const std::optional<Value>& value);
bool IsListSearch(const FunctionCall& call);
bool IsListTransform(const FunctionCall& call);

}  // namespace lakedex::duck
