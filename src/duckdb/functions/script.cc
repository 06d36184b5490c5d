#include "duckdb/functions/script.h"

#include <algorithm>
#include <ranges>

#include "common/error.h"
#include "duckdb/compat/statements.h"
#include "duckdb/functions/typical_values.h"

namespace lakedex::duck {
namespace {

// By tokens, so that one statement that does not parse leaves the others whole.
std::vector<std::string> StatementsOf(const std::string& script) {
  // DuckDB would silently take it for the end.
  if (script.find('\0') != std::string::npos) Fail(ErrorKind::kUsage, "The SQL has a NUL byte. Save it as UTF-8 text.");
  std::vector<std::string> statements;
  std::optional<size_t> start;
  const auto end_at = [&](size_t end) {
    if (!start) return;
    db::StringUtil::RTrim(statements.emplace_back(script.substr(*start, end - *start)));
    start.reset();
  };
  for (const db::SimplifiedToken& token : db::Parser::Tokenize(script)) {
    if (token.type == db::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT) continue;
    if (script[token.start] == ';') {
      end_at(token.start);
    } else if (!start) {
      start = token.start;
    }
  }
  end_at(script.size());
  return statements;
}

// Also true for a column of that name, which does no harm.
bool Mentions(const std::string& sql, const std::string& name) {
  const std::string lower = AsciiLower(sql);
  const auto is_at = [&](size_t start, const std::string& word) {
    const auto next = static_cast<uint8_t>(lower[std::min(lower.size(), start + word.size())]);
    return lower.compare(start, word.size(), word) == 0 && std::isalnum(next) == 0 && next != '_';
  };
  return std::ranges::any_of(db::Parser::Tokenize(sql), [&](const db::SimplifiedToken& token) {
    return is_at(token.start, AsciiLower(name)) || is_at(token.start, SqlQuoted(AsciiLower(name), '"'));
  });
}

bool IsChange(db::StatementType type) {
  using enum db::StatementType;
  return type == UPDATE_STATEMENT || type == DELETE_STATEMENT || type == MERGE_INTO_STATEMENT;
}

std::string AsCte(InnerQuery view) {
  for (std::string& column : view.columns) column = SqlQuoted(column, '"');
  const std::string columns = view.columns.empty() ? "" : Concat("(", Join(view.columns, ", "), ")");
  // No filter passes an OFFSET, as none would reach the query that filled a table.
  const std::string rows = view.is_stored ? Concat("FROM (", view.sql, ") OFFSET 0") : view.sql;
  return Concat(SqlQuoted(view.name, '"'), columns, " AS NOT MATERIALIZED (", rows, ")");
}

}  // namespace

std::string Script::Query::AssumedText() const {
  std::vector<std::string> parts;
  parts.reserve(assumed.size());
  for (const auto& [name, value] : assumed) parts.push_back(Concat("$", name, " = ", value));
  return parts.empty() ? "" : Concat("It was planned with ", Join(parts, ", "), ". Give parameters for other values.");
}

Script::Script(ClientContext& context, const std::vector<std::string>& texts, Parameters values)
    : context_(context), values_(std::move(values)) {
  for (const std::string& text : texts) {
    for (std::string& statement : StatementsOf(text))
      statements_.push_back({statements_.size() + 1, std::move(statement)});
  }
  if (!values_.empty()) RequireValuesUsed();
}

void Script::RequireValuesUsed() const {
  Parameters unused = values_;
  for (const Statement& statement : statements_) {
    try {
      for (const auto& parsed : ParseStatements(context_, statement.text)) {
        const std::optional<InnerQuery> inner = InnerQueryOf(*parsed);
        if (!inner && !IsChange(parsed->type)) continue;
        for (const std::string& name : ParametersIn(inner ? inner->sql : parsed->ToString())) unused.erase(name);
      }
    } catch (const db::ParserException&) {
      return;  // its own error says more
    }
  }
  if (unused.empty()) return;
  Fail(ErrorKind::kUsage, "No statement has the parameter $", unused.begin()->first,
       ". Check its name, or leave it out.");
}

std::string Script::WithViews(const std::string& sql) const {
  std::vector<std::string> used;
  for (const auto& [name, cte] : views_) {
    if (Mentions(sql, name)) used.push_back(cte);
  }
  return used.empty() ? sql : Concat("WITH ", Join(used, ", "), " FROM (", sql, ")");
}

Script::Query Script::QueryOf(const Statement& statement) {
  using enum Query::Kind;
  const auto parsed = ParseStatements(context_, statement.text);
  if (parsed.size() != 1) return {kOther, statement.text};
  const db::SQLStatement& own = *parsed.front();
  std::optional<InnerQuery> inner = InnerQueryOf(own);
  if (!inner && !IsChange(own.type)) return {kOther, statement.text};
  Query query{inner ? kSelect : kChange, inner ? WithViews(inner->sql) : own.ToString()};
  const bool is_as_written = !inner || (own.type == db::StatementType::SELECT_STATEMENT && query.sql == inner->sql);
  if (is_as_written && own.named_param_map.empty()) return {query.kind, statement.text};
  query.sql = WithValues(query.sql, values_);
  if (!ParametersIn(query.sql).empty()) query.assumed = TypicalValues(context_, query.sql);
  query.sql = WithValues(query.sql, query.assumed);
  if (!inner || inner->name.empty()) return query;
  inner->sql = query.sql;
  std::erase_if(views_, [&](const auto& view) { return AsciiLower(view.first) == AsciiLower(inner->name); });
  views_.emplace_back(inner->name, AsCte(*inner));
  const auto names_it = [&](const Statement& later) { return Mentions(later.text, inner->name); };
  if (!inner->is_stored && std::ranges::any_of(statements_ | std::views::drop(statement.number), names_it))
    query.kind = kDefinition;
  return query;
}

}  // namespace lakedex::duck
