#include "planner/pruner.h"

namespace lakedex {

const Rows& NoRows() {
  static const Rows kNone = std::make_shared<Bitmap>();
  return kNone;
}

Rows Both(const Rows& left, const Rows& right) {
  if (!left || right == NoRows()) return right;
  if (!right || left == NoRows()) return left;
  auto both = std::make_shared<Bitmap>(*left);
  both->KeepOnly(*right);
  return both;
}

Rows EitherOf(const Rows& left, const Rows& right) {
  if (!left || right == NoRows()) return left;
  if (!right || left == NoRows()) return right;
  auto either = std::make_shared<Bitmap>(*left);
  either->AddAll(*right);
  return either;
}

std::vector<KeyTest> KeyTestsOf(const std::vector<Term>& keys, const Predicate& all, const std::vector<Clue>& clues) {
  std::vector<KeyTest> tests;
  for (size_t key = 0; key < keys.size(); ++key) {
    for (const auto& [term, values] : all) {
      if (term.id == keys[key].id) tests.push_back({key, &term, &values, nullptr});
    }
    for (const Clue& clue : clues) {
      if (clue.term.id == keys[key].id) tests.push_back({key, &clue.term, nullptr, &clue});
    }
  }
  return tests;
}

std::vector<Term> TermsOf(const std::vector<ColumnRef>& columns) {
  std::vector<Term> terms;
  std::ranges::transform(columns, std::back_inserter(terms), &ColumnRef::term);
  return terms;
}

}  // namespace lakedex
