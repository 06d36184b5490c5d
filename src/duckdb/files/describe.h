#pragma once

#include "duckdb/compat/api.h"
#include "table/io.h"

namespace lakedex::duck {

FileDescription DescribeFile(ClientContext& context, Store& store, const DataFile& file);
// The columns that read_json gives the files, which have the same options, when it looks at all of them.
std::vector<Field> DetectJsonTogether(ClientContext& context, const std::vector<const DataFile*>& files);

// Without the NULL fields of structs. Values other than texts, integers and booleans become texts.
void AppendJson(const Value& value, std::string& json);

}  // namespace lakedex::duck
