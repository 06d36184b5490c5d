#include "duckdb/scan/pushdown.h"

#include "duckdb/base/derive.h"
#include "duckdb/base/errors.h"
#include "duckdb/base/settings.h"
#include "duckdb/base/values.h"
#include "duckdb/engine/engine.h"
#include "duckdb/scan/membership.h"
#include "duckdb/scan/scan_bind.h"

namespace lakedex::duck {
namespace {

class Pushdown {
 public:
  Pushdown(ClientContext& context, db::LogicalGet& get, ScanBind& scan)
      : context_(context),
        get_(get),
        scan_(scan),
        is_explained_(StatementState::Of(context)->explaining),
        terms_(scan.snapshot->schema(), [this](const ColumnReference& reference) {
          const bool is_own = !reference.is_correlated && reference.binding.table_index == get_.table_index;
          const Field* field = is_own ? scan_.FieldAt(ColumnAt(reference)) : nullptr;
          return field == nullptr ? std::nullopt : std::optional(*field);
        }) {}

  void Take(db::unique_ptr<Expression>& condition) {
    // DuckDB turns a shorter literal list into comparisons, and checks Parquet's statistics against each value of a
    // list.
    constexpr size_t kShortestSet = 6;
    constexpr size_t kLongestForStatistics = 10'000;
    if (is_explained_) Remember(*condition);
    // Once the scan's outputs are settled, another column would not reach a filter above it.
    if (get_.projection_ids.empty()) UseDerivedKeys(condition);
    const PredicateReader reader(context_, terms_);
    auto list = reader.ReadInList(*condition);
    if (!list || list->values.size() < kShortestSet) return scan_.condition.Restrict(reader.Read(*condition));
    Restrict(scan_.condition.all, list->term, list->ToSet());
    auto test = MembershipTest(*list);
    const auto column = AsColumn(*list->operand);
    if (list->values.size() <= kLongestForStatistics && list->term.is_column() && column) {
      scan_.in_lists[ColumnAt(*column)] = std::move(list->values);
    }
    condition = std::move(test);
    scan_.has_membership_test = true;
  }

  // `email = 'Ann'` can be looked up by the key `lower(email)`.
  void AddLowerCaseKeys() {
    Predicate implied;
    for (const auto& [term, values] : scan_.condition.all) {
      const auto is_text = [](const Range& range) { return range.is_point() && range.low.is_bytes(); };
      if (term.extractor != nullptr || !std::ranges::all_of(values.ranges(), is_text)) continue;
      Term lower = term;
      lower.extractor = FindExtractor("lower");
      if (!IsKey(lower) || IsKey(term)) continue;
      const std::optional<Field> field = scan_.snapshot->schema().Resolve(term);
      if (!field || field->kind != TypeKind::kString) continue;
      std::vector<Scalar> texts;
      for (const Range& range : values.ranges()) texts.push_back(Scalar::Bytes(Lowered(range.low.bytes())));
      implied.emplace(lower, ValueSet::OneOf(std::move(texts)));
    }
    Restrict(scan_.condition.all, implied);
  }

 private:
  void Remember(const Expression& condition) {
    PushedCondition& pushed =
        scan_.pushed.emplace_back(PushedCondition{std::shared_ptr<Expression>(condition.Copy().release())});
    db::ExpressionIterator::VisitExpression<db::BoundColumnRefExpression>(condition, [&](const Expression& part) {
      const ColumnReference reference = AsColumn(part).value();
      const bool is_own = reference.binding.table_index == get_.table_index;
      if (const Field* field = is_own ? scan_.FieldAt(ColumnAt(reference)) : nullptr) {
        pushed.columns[reference.binding.column_index] = field->term().id;
      }
    });
  }

  db::column_t ColumnAt(const ColumnReference& reference) const {
    return get_.GetColumnIds()[reference.binding.column_index].GetPrimaryIndex();
  }

  bool IsKey(const Term& term) {
    if (!keys_) keys_ = IndexedTerms(DuckEngine(context_).io(), HomeOf(context_), scan_.snapshot->info().table_id);
    return keys_->contains(term);
  }

  void UseDerivedKeys(db::unique_ptr<Expression>& expression) {
    const auto field = AsCall(*expression) ? terms_.Read(*expression) : std::nullopt;
    if (!field || field->term().is_field() || TypeOf(*field) != ResultType(*expression) || !IsKey(field->term())) {
      return db::ExpressionIterator::EnumerateChildren(
          *expression, [&](db::unique_ptr<Expression>& child) { UseDerivedKeys(child); });
    }
    auto& derived = scan_.derived;
    const size_t place = std::ranges::find(derived, field->term(), &Field::term) - derived.begin();
    if (place == derived.size()) derived.push_back(std::make_shared<Field>(*field));
    const db::column_t id = kFirstDerivedColumn + place;
    get_.virtual_columns.emplace(id, db::TableColumn(Name(field->name), TypeOf(*field)));
    const auto& ids = get_.GetColumnIds();
    const idx_t output = std::ranges::find(ids, id, &db::ColumnIndex::GetPrimaryIndex) - ids.begin();
    if (output == ids.size()) get_.AddColumnId(id);
    expression = ReferenceTo(get_, output, field->name, TypeOf(*field));
  }

  ClientContext& context_;
  db::LogicalGet& get_;
  ScanBind& scan_;
  bool is_explained_;
  TermReader terms_;
  std::optional<std::map<Term, bool>> keys_;
};

}  // namespace

void PushDownConditions(ClientContext& context, db::LogicalGet& get, db::FunctionData* bind,
                        db::vector<db::unique_ptr<Expression>>& conditions) {
  if (Translating([&] { return HandBackForConditions(context, get, conditions); })) {
    return get.function.pushdown_complex_filter(context, get, get.bind_data.get(), conditions);
  }
  Pushdown pushdown(context, get, bind->Cast<ScanBind>());
  Translating([&] {
    for (auto& condition : conditions) pushdown.Take(condition);
    pushdown.AddLowerCaseKeys();
  });
}

}  // namespace lakedex::duck
