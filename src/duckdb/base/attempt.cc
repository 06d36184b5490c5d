#include "duckdb/base/attempt.h"

#include "duckdb/base/settings.h"

namespace lakedex::duck {
namespace {

class Attempts : public db::ClientContextState {
 public:
  static Attempts& Of(ClientContext& context) {
    return *context.registered_state->GetOrCreate<Attempts>("lakedex attempts");
  }

  void QueryBegin(ClientContext& context) override {
    // DuckDB copies a statement that it may plan twice. A very long one is mostly values, which take time to copy, and
    // one without a text is a plan, which cannot be copied.
    constexpr size_t kLongestText = 32'768;
    const size_t length = context.GetCurrentQuery().size();
    allows_repeat_ = length > 0 && length <= kLongestText;
  }
  void QueryEnd(ClientContext& /*context*/) override {
    allows_repeat_ = false;
    present = {};
  }

  // DuckDB asks this before each first attempt.
  bool CanRequestRebind() override {
    present = {.may_repeat = allows_repeat_};
    return allows_repeat_;
  }
  db::RebindQueryInfo OnFinalizePrepare(ClientContext& /*context*/, db::PreparedStatementData& /*statement*/,
                                        db::PreparedStatementMode /*mode*/) override {
    if (!present.must_repeat) return db::RebindQueryInfo::DO_NOT_REBIND;
    present = present.Next();
    return db::RebindQueryInfo::ATTEMPT_TO_REBIND;
  }

  Attempt present;

 private:
  // A statement that is only prepared is planned again when it runs.
  bool allows_repeat_ = false;
};

class AddAttempts : public db::ExtensionCallback {
 public:
  void OnConnectionOpened(ClientContext& context) override { Attempts::Of(context); }
};

}  // namespace

Attempt& Attempt::Of(ClientContext& context) {
  return Attempts::Of(context).present;
}

void RegisterAttempts(db::DatabaseInstance& instance) {
  db::ExtensionCallback::Register(db::DBConfig::GetConfig(instance), db::make_shared_ptr<AddAttempts>());
  for (const auto& context : db::ConnectionManager::Get(instance).GetConnectionList()) Attempts::Of(*context);
}

bool TakesEveryFileScan(ClientContext& context) {
  return Attempt::Of(context).shows_readers ? RecordsUsage(context) : TakesEveryScan(context);
}

}  // namespace lakedex::duck
