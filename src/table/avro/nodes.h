#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "common/json.h"

namespace lakedex::avro {

enum class Type : uint8_t { kNull, kBoolean, kLong, kFloat, kDouble, kBytes, kFixed, kRecord, kArray, kMap, kUnion };

struct Node;

struct Member {
  // Iceberg's "field-id", or -1.
  int id = -1;
  const Node* node = nullptr;
  std::string name;
};

struct Node {
  Type type = Type::kNull;
  // Its name in the schema, such as "int" or "enum".
  std::string_view kind;
  std::string logical_type;
  int precision = 0;
  int scale = 0;
  bool is_local_time = false;
  std::vector<std::string> symbols;
  uint64_t fixed_size = 0;
  // A record's fields, a union's branches, or the items of an array or a map.
  std::vector<Member> members;
  // If a value is nothing but variable-length integers: how many.
  uint64_t varints = 0;
  // With named types written out: its levels, and all its parts, itself among them.
  int depth = 0;
  uint64_t parts = 1;
  // Whether a value takes no bytes, as a null does. Then the data's size does not bound how many there are.
  bool is_weightless = false;
};

// Owns the nodes of one schema.
class Nodes {
 public:
  const Node* Compile(const Json& schema, int depth = 0);

 private:
  const Node* Keep(Node node);
  const Node* Named(std::string_view name);

  std::deque<Node> nodes_;
  std::map<std::string, const Node*, std::less<>> named_;
  uint64_t kept_members_ = 0;
};

}  // namespace lakedex::avro
