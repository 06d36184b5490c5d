#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/compat/api.h"

namespace lakedex::duck {

// The results of the functions that are not scans.
using Row = db::vector<Value>;
using Columns = std::vector<std::pair<const char*, LogicalType>>;

constexpr LogicalTypeId kText = LogicalTypeId::VARCHAR;
constexpr LogicalTypeId kFlag = LogicalTypeId::BOOLEAN;
constexpr LogicalTypeId kInteger = LogicalTypeId::BIGINT;
constexpr LogicalTypeId kReal = LogicalTypeId::DOUBLE;

inline LogicalType TextListType() {
  return LogicalType::LIST(LogicalType::VARCHAR);
}

// A path, or a message that quotes a damaged file, need not be UTF-8, and DuckDB's texts must be.
inline Value TextValue(std::string text) {
  if (Value::StringIsValid(text)) return {std::move(text)};
  for (char& letter : text) letter = static_cast<uint8_t>(letter) < 0x80 ? letter : '?';
  return {std::move(text)};
}

inline Value TextList(const std::vector<std::string>& texts) {
  db::vector<Value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) values.push_back(TextValue(text));
  return Value::LIST(LogicalType::VARCHAR, std::move(values));
}

inline Value Number(uint64_t number) {
  return Value::BIGINT(static_cast<int64_t>(number));
}

inline void Declare(const Columns& columns, db::vector<LogicalType>& types, Names& names) {
  for (const auto& [name, type] : columns) {
    names.emplace_back(name);
    types.push_back(type);
  }
}

// Fills `output` from rows[next] on, and moves `next`.
inline void Emit(const std::vector<Row>& rows, size_t& next, DataChunk& output) {
  idx_t count = 0;
  for (; next < rows.size() && count < STANDARD_VECTOR_SIZE; ++next, ++count) {
    for (idx_t column = 0; column < rows[next].size(); ++column)
      output.data[column].SetValue(count, rows[next][column]);
  }
  SetRows(output, count);
}

}  // namespace lakedex::duck
