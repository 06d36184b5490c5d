#include "duckdb/scan/membership.h"

#include <bit>

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

// Open addressing over DuckDB's own hash and equality, so that NaN and -0.0 behave as they do in its IN.
template <typename T>
class HashSet {
 public:
  explicit HashSet(db::vector<Value> values)
      : values_(std::move(values)), slots_(std::bit_ceil((values_.size() * 4) + 1)) {
    for (const Value& value : values_) {
      const T stored = value.GetValueUnsafe<T>();
      slots_[Find(stored)] = {stored, true};
    }
  }

  bool Contains(const T& value) const { return slots_[Find(value)].used; }

 private:
  struct Slot {
    T value{};
    bool used = false;
  };

  size_t Find(const T& value) const {
    const size_t mask = slots_.size() - 1;
    size_t at = db::Hash<T>(value) & mask;
    while (slots_[at].used && !db::Equals::Operation<T>(slots_[at].value, value)) at = (at + 1) & mask;
    return at;
  }

  // They own the bytes of strings.
  db::vector<Value> values_;
  std::vector<Slot> slots_;
};

template <typename T>
struct Members : db::FunctionData {
  explicit Members(std::shared_ptr<const HashSet<T>> shared) : set(std::move(shared)) {}

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Members>(set); }
  bool Equals(const db::FunctionData& other) const override { return set == other.Cast<Members>().set; }

  std::shared_ptr<const HashSet<T>> set;
};

template <typename T>
void Test(DataChunk& arguments, db::ExpressionState& state, Vector& result) {
  const HashSet<T>& set = *AsCall(state.expr).value().data->Cast<Members<T>>().set;
  db::UnaryExecutor::Execute<T, bool>(arguments.data[0], result, arguments.size(),
                                      [&](const T& value) { return set.Contains(value); });
}

}  // namespace

db::unique_ptr<Expression> MembershipTest(const InList& list) {
  const LogicalType& type = ResultType(*list.operand);
  return WithStorageType(type, [&]<typename T>(T) -> db::unique_ptr<Expression> {
    db::ScalarFunction function(Name(Concat("in_", list.values.size(), "_values")), {type}, LogicalType::BOOLEAN,
                                Test<T>);
    return CallOf(std::move(function), list.operand->Copy(),
                  db::make_uniq<Members<T>>(std::make_shared<HashSet<T>>(list.values)));
  });
}

}  // namespace lakedex::duck
