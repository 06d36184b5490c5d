#pragma once

#include "common/json.h"
#include "duckdb/compat/api.h"

namespace lakedex::duck {

// How to reach a path on Azure.
struct AzureAccess {
  AzureAccess(ClientContext& context, const std::string& path);

  // For DuckDB's file system: at the Blob endpoint, which every account has, unless a secret's scope rules that out.
  std::string url;
  // The provider and the fields of the secret whose scope holds the path, or else the azure_* settings.
  JsonObject credentials;
};

}  // namespace lakedex::duck
