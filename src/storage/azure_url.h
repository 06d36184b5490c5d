#pragma once

#include <string>

namespace lakedex {

bool IsAzurePath(std::string_view path);

// The parts of az://container/key, az://account.blob.DOMAIN/container/key or abfss://container@account.dfs.DOMAIN/key.
struct AzureUrl {
  explicit AzureUrl(const std::string& path);

  // The same place as az://, at the account's Blob endpoint.
  std::string AsBlob() const;

  // The Blob endpoint. Empty if the credentials name the account.
  std::string host;
  std::string container;
  std::string key;
};

}  // namespace lakedex
