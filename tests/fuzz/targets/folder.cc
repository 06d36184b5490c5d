#include "folder.h"

#include "common/text.h"
#include "targets.h"

namespace lakedex::fuzz {

Folder::Folder(std::string_view input) {
  constexpr std::string_view kMarker = "\n==> ";
  for (size_t at = input.find(kMarker); at != std::string_view::npos;) {
    input.remove_prefix(at + kMarker.size());
    const std::string_view name = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), name.size() + 1));
    at = input.find(kMarker);
    store_.Write(Concat(kRoot, "/", name), input.substr(0, at));
  }
}

void Folder::ReadRows(const DataFile& file, const std::vector<Field>& columns, MissingColumnPolicy /*on_missing*/,
                      const RowVisitor& visit) {
  if (file.access && file.access->content) {
    const std::string bytes = file.access->content(store_);
    if (file.format == FileFormat::kAvro) FeedAvro(bytes);
  }
  for (int position = 0; position < 2; ++position) {
    std::vector<Scalar> row;
    row.reserve(columns.size());
    for (const Field& column : columns) row.push_back(ValueFor(column, position));
    visit(position, row);
  }
}

// A checkpoint stands here as lines of JSON.
void Folder::ReadAsJson(const DataFile& file, const std::vector<Field>& /*columns*/,
                        const std::function<void(std::string_view)>& visit) {
  const std::string text = store_.Read(file.path);
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) visit(line);
  }
}

Scalar ValueFor(const Field& column, int number) {
  for (const Scalar& value : {Scalar::Integer(number), Scalar::Real(number), Scalar::Bytes(Hex(number, 16))}) {
    if (column.Holds(value)) return value;
  }
  return {};
}

}  // namespace lakedex::fuzz
