#include "duckdb/files/row_source.h"

namespace lakedex::duck {

std::unique_ptr<RowSource> OpenRows(ClientContext& context, Store& store, const DataFile& file,
                                    const std::vector<const Field*>& wanted) {
  if (file.format == FileFormat::kAvro) return OpenAvro(store, file);
  return file.format == FileFormat::kOrc ? OpenOrc(context, store, file) : OpenText(context, file, wanted);
}

db::MultiFileColumnDefinition FileColumnOf(const std::string& name, const LogicalType& type) {
  db::MultiFileColumnDefinition column(Name(name), type);
  if (type.id() == LogicalTypeId::STRUCT) {
    for (const auto& [child, inner] : db::StructType::GetChildTypes(type)) {
      column.children.push_back(FileColumnOf(TextOf(child), inner));
    }
  } else if (type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::MAP) {
    column.children.push_back(FileColumnOf("element", db::ListType::GetChildType(type)));
  }
  return column;
}

}  // namespace lakedex::duck
