#pragma once

#include <optional>

#include "duckdb/compat/api.h"
#include "storage/s3/transport.h"

namespace lakedex::duck {

// From the secret whose scope holds the path, else the s3_* settings, else the AWS_* variables. For gs://, only from
// the secret, or from settings that hold a key of Google's.
s3::Access FindAccess(ClientContext& context, const std::string& path);
// The same, with what has changed since the connection's transaction began, and with what the catalog now vends for
// `catalog_table`, unless that is empty.
s3::Access NewestAccess(ClientContext& context, const std::string& path, const std::string& catalog_table);
// Asks the secret's provider again, if it was created to be refreshed.
std::optional<s3::Access> RefreshedAccess(ClientContext& context, const std::string& path);

}  // namespace lakedex::duck
