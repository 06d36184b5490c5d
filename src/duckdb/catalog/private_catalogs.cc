#include "duckdb/catalog/private_catalogs.h"

#include <algorithm>

namespace lakedex::duck {
namespace {

bool HasOtherTransaction(ClientContext& context) {
  return std::ranges::any_of(db::ConnectionManager::Get(context).GetConnectionList(), [&](const auto& other) {
    return other.get() != &context && !other->transaction.IsAutoCommit();
  });
}

// No other connection sees it, and it ends with the transaction.
void AttachAgain(ClientContext& context, db::AttachedDatabase& shared) {
  db::AttachInfo info;
  info.name = shared.GetName();
  info.path = shared.GetCatalog().GetDBPath();
  info.options = shared.GetAttachOptions();
  db::AttachOptions options(info.options, shared.IsReadOnly() ? db::AccessMode::READ_ONLY : db::AccessMode::READ_WRITE);
  options.db_type = "iceberg";
  auto own = context.db->CreateAttachedDatabase(context, info, options);
  own->Initialize(context);
  own->FinalizeLoad(context);
  db::MetaTransaction::Get(context).UseDatabase(own);
}

}  // namespace

void UsePrivateCatalogs(ClientContext& context) {
  for (const auto& shared : db::DatabaseManager::Get(context).GetDatabases()) {
    if (shared->GetCatalog().GetCatalogType() != "iceberg" || !HasOtherTransaction(context)) continue;
    if (db::MetaTransaction::Get(context).GetReferencedDatabase(shared->GetName())) continue;
    try {
      AttachAgain(context, *shared);
    } catch (const std::exception&) {
      continue;  // the operation may not need this catalog, and gets its error if it does
    }
  }
}

void PlanPrivately(ClientContext& context) {
  if (context.transaction.IsAutoCommit()) UsePrivateCatalogs(context);
}

}  // namespace lakedex::duck
