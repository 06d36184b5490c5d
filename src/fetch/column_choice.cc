#include "fetch/column_choice.h"

#include <algorithm>
#include <unordered_map>

namespace lakedex {
namespace {

using Node = parquet::FileSchema::Node;

bool IsAscii(std::string_view name) {
  return std::ranges::none_of(name, [](char byte) { return (byte & 0x80) != 0; });
}

class Chooser {
 public:
  explicit Chooser(const parquet::FileSchema& schema)
      : nodes_(schema.nodes()), is_chosen_(schema.primitives().size()) {}

  std::vector<uint32_t> Choose(const std::vector<ColumnName>& wanted) {
    const Node& root = nodes_.front();
    ChooseIn(root, wanted);
    // A reader matches by name, or even by place, if it sees no ids.
    const auto is_identified = [&](uint32_t child) { return nodes_[child].id.has_value(); };
    const auto identified = std::ranges::find_if(root.children, is_identified);
    if (identified == root.children.end()) {
      const auto is_nameless = [](const ColumnName& column) { return column.names.empty(); };
      if (std::ranges::any_of(wanted, is_nameless) ||
          std::ranges::any_of(nodes_.begin() + 1, nodes_.end(), &std::optional<int>::has_value, &Node::id))
        Take(root);
    } else if (std::ranges::none_of(root.children,
                                    [&](uint32_t child) { return is_identified(child) && HasChosen(nodes_[child]); })) {
      Take(nodes_[*identified]);
    }
    if (!HasChosen(root)) Take(nodes_[root.children.front()]);
    std::vector<uint32_t> columns;
    for (uint32_t column = 0; column < is_chosen_.size(); ++column) {
      if (is_chosen_[column] != 0) columns.push_back(column);
    }
    return columns;
  }

 private:
  void Take(const Node& node) { std::fill(is_chosen_.begin() + node.first, is_chosen_.begin() + node.end, 1); }
  bool HasChosen(const Node& node) const {
    return std::count(is_chosen_.begin() + node.first, is_chosen_.begin() + node.end, 1) > 0;
  }

  void ChooseIn(const Node& group, const std::vector<ColumnName>& wanted) {
    std::unordered_map<int, const Node*> by_id;
    std::unordered_map<std::string, const Node*> by_name;
    bool has_ascii_names = true;
    for (const uint32_t place : group.children) {
      const Node& child = nodes_[place];
      // Readers rename such columns, each in its own way.
      if (child.name.empty() || !by_name.emplace(AsciiLower(child.name), &child).second ||
          (child.id && !by_id.emplace(*child.id, &child).second))
        return Take(group);
      has_ascii_names = has_ascii_names && IsAscii(child.name);
    }
    for (const ColumnName& column : wanted) {
      bool is_found = false;
      const auto choose = [&](const auto& nodes, const auto& key) {
        const auto found = nodes.find(key);
        if (found == nodes.end()) return;
        is_found = true;
        found->second->is_struct && !column.fields.empty() ? ChooseIn(*found->second, column.fields)
                                                           : Take(*found->second);
      };
      choose(by_id, column.id);
      for (const std::string& name : column.names) choose(by_name, AsciiLower(name));
      // Only the engine knows which other letters are alike. And some field must tell whether a struct is NULL.
      const bool may_match = !column.names.empty() && !(has_ascii_names && std::ranges::all_of(column.names, IsAscii));
      if (!is_found && (may_match || &group != nodes_.data())) return Take(group);
    }
  }

  const std::vector<Node>& nodes_;
  std::vector<uint8_t> is_chosen_;
};

}  // namespace

ColumnName ColumnName::Of(const Field& stored) {
  ColumnName column{stored.id, stored.mapped_names};
  if (stored.kind == TypeKind::kStruct) std::ranges::transform(stored.children, std::back_inserter(column.fields), Of);
  return column;
}

void ColumnName::Encode(std::string& out) const {
  PutZigzag(out, id);
  PutVarint(out, names.size());
  for (const std::string& name : names) PutString(out, name);
  PutVarint(out, fields.size());
  for (const ColumnName& field : fields) field.Encode(out);
}

ColumnName ColumnName::Decode(ByteReader& in) {
  ColumnName column{static_cast<int>(in.Zigzag())};
  column.names.resize(in.Length());
  for (std::string& name : column.names) name = in.String();
  column.fields.resize(in.Length());
  for (ColumnName& field : column.fields) field = Decode(in);
  return column;
}

const parquet::Projection& ColumnChoice::In(const std::shared_ptr<const parquet::FileSchema>& schema) const {
  const std::scoped_lock lock(mutex_);
  const auto known = projections_.find(schema->encoded());
  if (known != projections_.end()) return known->second;
  return projections_.try_emplace(schema->encoded(), schema, Chooser(*schema).Choose(wanted_)).first->second;
}

}  // namespace lakedex
