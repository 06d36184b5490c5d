#pragma once

#include "duckdb/functions/parameters.h"

namespace lakedex::duck {

// The statements that a user wants explained, or advice on. None of them is run.
class Script {
 public:
  struct Statement {
    // From 1.
    size_t number = 0;
    std::string text;
  };

  // What to plan in a statement's place.
  struct Query {
    enum class Kind : uint8_t {
      // Without side effects: the SELECT that the statement is or holds.
      kSelect,
      // A view, which is part of the later statements that name it.
      kDefinition,
      // An UPDATE, a DELETE or a MERGE, as it was written.
      kChange,
      kOther,
    };

    Kind kind = Kind::kOther;
    // It has no parameters.
    std::string sql;
    // The values that it has for those that were given none.
    Parameters assumed;

    // A sentence, or nothing.
    std::string AssumedText() const;
  };

  Script(ClientContext& context, const std::vector<std::string>& texts, Parameters values);

  const std::vector<Statement>& statements() const { return statements_; }
  // Call it in the statements' order. It fails if the statement does not parse.
  Query QueryOf(const Statement& statement);

 private:
  void RequireValuesUsed() const;
  std::string WithViews(const std::string& sql) const;

  ClientContext& context_;
  Parameters values_;
  std::vector<Statement> statements_;
  // Their names, and their definitions as CTEs.
  std::vector<std::pair<std::string, std::string>> views_;
};

}  // namespace lakedex::duck
