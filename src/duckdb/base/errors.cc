#include "duckdb/base/errors.h"

#include "duckdb/base/rows.h"

namespace lakedex::duck {

void ThrowForDuckDB(const Error& error) {
  const std::string message = db::StringValue::Get(TextValue(error.what()));
  switch (error.kind()) {
    case ErrorKind::kUsage:
      throw db::InvalidInputException(message);
    case ErrorKind::kNotFound:
      throw db::CatalogException(message);
    case ErrorKind::kUnsupported:
      throw db::NotImplementedException(message);
    case ErrorKind::kConflict:
      throw db::TransactionException(message);
    case ErrorKind::kInterrupted:
      throw db::InterruptException();
    default:
      throw db::IOException(message);
  }
}

}  // namespace lakedex::duck
