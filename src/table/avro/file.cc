#include "table/avro/file.h"

#include "common/compression.h"
#include "common/hash.h"
#include "table/schema.h"

namespace lakedex::avro {
namespace {

constexpr size_t kSyncBytes = 16;

void SkipVarints(uint64_t count, ByteReader& in) {
  const std::string_view bytes = in.rest();
  size_t at = 0;
  for (; count >= 8 && at + 8 <= bytes.size(); at += 8) {
    // Counts the bytes whose top bit is clear: each ends one integer.
    count -= (((~LoadFixed<uint64_t>(&bytes[at]) >> 7) & 0x0101010101010101U) * 0x0101010101010101U) >> 56;
  }
  in.Take(at);
  while (count > 0) count -= in.Fixed<uint8_t>() < 0x80 ? 1 : 0;
}

void SkipItems(const Node& node, ByteReader& in) {
  const Node& item = *node.members.front().node;
  while (uint64_t count = NextItems(in)) {
    if (node.type == Type::kArray && (item.varints > 0 || item.is_weightless)) {
      SkipVarints(count * item.varints, in);
      continue;
    }
    while (count-- > 0) {
      if (node.type == Type::kMap) in.Take(in.Zigzag());
      Skip(item, in);
    }
  }
}

void RequireShallow(int depth) {
  if (depth > kMaxNesting)
    Fail(ErrorKind::kCorrupt, "its Avro schema is nested too deeply: the limit is ", kMaxNesting);
}

std::string_view LastName(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

}  // namespace

const Node* Present(const Node& node, ByteReader& in) {
  const Node* value = &node;
  if (node.type == Type::kUnion) {
    const auto branch = static_cast<uint64_t>(in.Zigzag());
    if (branch >= node.members.size()) Fail(ErrorKind::kCorrupt, "an Avro union has no such branch");
    value = node.members[branch].node;
  }
  return value->type == Type::kNull ? nullptr : value;
}

void Skip(const Node& node, ByteReader& in) {
  switch (node.type) {
    case Type::kLong:
      in.Varint();
      break;
    case Type::kBytes:
      in.Take(in.Zigzag());
      break;
    case Type::kRecord:
      if (node.is_weightless) break;
      for (const Member& member : node.members) Skip(*member.node, in);
      break;
    case Type::kArray:
    case Type::kMap:
      SkipItems(node, in);
      break;
    case Type::kUnion:
      if (const Node* value = Present(node, in)) Skip(*value, in);
      break;
    default:
      in.Take(node.fixed_size);
  }
}

void Expect(const Node& node, Type type) {
  if (node.type != type) Fail(ErrorKind::kCorrupt, "a field has an unexpected Avro type");
}

void RequireWeight(const Node& array) {
  if (array.members.front().node->is_weightless) Fail(ErrorKind::kCorrupt, "an Avro array can hold nothing but nulls");
}

int64_t ReadLong(const Node& node, ByteReader& in) {
  if (node.type == Type::kBoolean) return in.Fixed<uint8_t>() == 0 ? 0 : 1;
  Expect(node, Type::kLong);
  return in.Zigzag();
}

std::string_view ReadBytes(const Node& node, ByteReader& in) {
  if (node.type == Type::kFixed) return in.Take(node.fixed_size);
  Expect(node, Type::kBytes);
  return in.Take(in.Zigzag());
}

Scalar ReadScalar(const Node& node, ByteReader& in) {
  if (node.type == Type::kBoolean || node.type == Type::kLong) return Scalar::Integer(ReadLong(node, in));
  if (node.type == Type::kFloat) return Scalar::Real(in.Fixed<float>());
  if (node.type == Type::kDouble) return Scalar::Real(in.Fixed<double>());
  const std::string_view bytes = ReadBytes(node, in);
  return node.logical_type == "decimal" ? Scalar::Integer(FromBigEndian(bytes)) : Scalar::Bytes(bytes);
}

uint64_t NextItems(ByteReader& in) {
  const int64_t count = in.Zigzag();
  if (count < 0) in.Zigzag();  // the block's size in bytes
  const uint64_t items = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
  if (items > in.rest().size()) Fail(ErrorKind::kCorrupt, "an Avro array is longer than its block");
  return items;
}

File::File(std::string_view bytes) {
  if (!bytes.starts_with("Obj\x01")) Fail(ErrorKind::kCorrupt, "it is not an Avro file");
  ByteReader in(bytes.substr(4));
  while (uint64_t count = NextItems(in)) {
    while (count-- > 0) {
      const std::string_view key = in.Take(in.Zigzag());
      metadata_[key] = in.Take(in.Zigzag());
    }
  }
  sync_ = in.Take(kSyncBytes);
  blocks_ = in.rest();
  root_ = Compile(JsonDocument(Metadata("avro.schema")).root(), 0);
}

std::string_view File::Metadata(std::string_view key) const {
  const auto found = metadata_.find(key);
  return found == metadata_.end() ? std::string_view() : found->second;
}

const Node* File::Named(std::string_view name) {
  static const std::map<std::string_view, Node> kPrimitives = {
      {"null", {.type = Type::kNull, .is_weightless = true}},
      {"boolean", {.type = Type::kBoolean, .fixed_size = 1}},
      {"int", {.type = Type::kLong, .kind = "int", .varints = 1}},
      {"long", {.type = Type::kLong, .kind = "long", .varints = 1}},
      {"enum", {.type = Type::kLong, .kind = "enum", .varints = 1}},
      {"float", {.type = Type::kFloat, .fixed_size = 4}},
      {"double", {.type = Type::kDouble, .fixed_size = 8}},
      {"bytes", {Type::kBytes}},
      {"string", {Type::kBytes, "string"}},
  };
  if (const auto primitive = kPrimitives.find(name); primitive != kPrimitives.end()) return &primitive->second;
  const auto found = named_.find(LastName(name));
  if (found == named_.end()) Fail(ErrorKind::kCorrupt, "its Avro schema has the unknown type ", Quote(name));
  return found->second;
}

// Named types can be reused, so a short schema can stand for a deep or a huge one.
const Node* File::Keep(Node node) {
  node.parts = 1;
  node.is_weightless =
      node.type == Type::kNull || node.type == Type::kRecord || (node.type == Type::kFixed && node.fixed_size == 0);
  for (const Member& member : node.members) {
    if (node.type == Type::kUnion && member.node->type == Type::kUnion) {
      Fail(ErrorKind::kCorrupt, "an Avro union holds a union");
    }
    node.depth = std::max(node.depth, member.node->depth + 1);
    node.parts += member.node->parts;
    node.is_weightless = node.is_weightless && member.node->is_weightless;
  }
  RequireShallow(node.depth);
  kept_members_ += node.members.size() + node.symbols.size();
  if (std::max(node.parts, kept_members_) > kMostAvroFields) {
    Fail(ErrorKind::kCorrupt, "its Avro schema has more than the limit of ", kMostAvroFields, " parts");
  }
  return &nodes_.emplace_back(std::move(node));
}

const Node* File::Compile(const Json& schema, int depth) {
  RequireShallow(depth);
  if (schema.is_text()) return Named(schema.Text());
  Node node;
  const auto add = [&](const Json& type) -> Member& {
    return node.members.emplace_back(Member{.node = Compile(type, depth + 1)});
  };
  if (schema.is_list()) {
    node.type = Type::kUnion;
    for (const Json& branch : schema.Items()) add(branch);
    return Keep(std::move(node));
  }
  const Json type = schema["type"];
  const std::string kind = type.is_text() ? type.String() : "";
  if (kind == "record") {
    node.type = Type::kRecord;
    bool only_varints = true;
    for (const Json& field : schema["fields"].Items()) {
      Member& member = add(field["type"]);
      member.id = static_cast<int>(field["field-id"].IntegerOr(-1));
      member.name = field["name"].StringOr("");
      only_varints = only_varints && member.node->type == Type::kLong;
    }
    node.varints = only_varints ? node.members.size() : 0;
  } else if (kind == "array" || kind == "map") {
    node.type = kind == "array" ? Type::kArray : Type::kMap;
    add(schema[kind == "array" ? "items" : "values"]);
  } else if (kind == "fixed") {
    node.type = Type::kFixed;
    node.fixed_size = schema["size"].Integer();
  } else {
    node = *Compile(type, depth + 1);
  }
  node.logical_type = schema["logicalType"].StringOr(node.logical_type);
  if (kind == "enum") node.symbols = schema["symbols"].Strings();
  if (schema["precision"].is_integer()) node.precision = schema["precision"].Int();
  if (schema["scale"].is_integer()) node.scale = schema["scale"].Int();
  node.is_local_time = node.logical_type.starts_with("local-");
  const Node* compiled = Keep(std::move(node));
  if (schema["name"].is_text()) named_[std::string(LastName(schema["name"].Text()))] = compiled;
  return compiled;
}

std::string_view File::Decompress(std::string_view block, std::string& buffer) const {
  const std::string_view codec = Metadata("avro.codec");
  if (codec.empty() || codec == "null") return block;
  if (codec == "deflate") {
    Inflate(block, buffer);
  } else if (codec == "zstandard") {
    Unzstd(block, buffer);
  } else if (codec == "snappy") {
    ByteReader in(block);
    Unsnappy(in.Take(block.size() - sizeof(uint32_t)), buffer);
    if (!HasChecksum(buffer, in.BigEndian32())) Fail(ErrorKind::kCorrupt, "a checksum is wrong");
  } else {
    Fail(ErrorKind::kUnsupported, "The Avro codec ", Quote(codec), " is not supported.");
  }
  return buffer;
}

void File::ForEachRecord(const std::function<void(const Node&, ByteReader&)>& read) const {
  RecordCursor cursor(*this);
  while (ByteReader* record = cursor.Next()) read(*root_, *record);
}

ByteReader* RecordCursor::Next() {
  while (left_ == 0 && records_.done()) {
    if (blocks_.done()) return nullptr;
    left_ = static_cast<uint64_t>(blocks_.Zigzag());
    records_ = ByteReader(file_.Decompress(blocks_.Take(blocks_.Zigzag()), buffer_));
    if (blocks_.Take(kSyncBytes) != file_.sync_) {
      Fail(ErrorKind::kCorrupt, "an Avro block does not end with the file's marker");
    }
  }
  const bool lacks_record = records_.done() || file_.root_->is_weightless;
  if (left_-- == 0 || lacks_record) Fail(ErrorKind::kCorrupt, "an Avro block does not hold the records it counts");
  return &records_;
}

std::string Container(std::string_view schema, uint64_t count, std::string_view records) {
  const std::string sync(kSyncBytes, '\0');
  std::string bytes = "Obj\x01";
  const auto put = [&](std::string_view text) {
    PutZigzag(bytes, std::ssize(text));
    bytes += text;
  };
  PutZigzag(bytes, 1);
  put("avro.schema");
  put(schema);
  PutZigzag(bytes, 0);
  bytes += sync;
  PutZigzag(bytes, static_cast<int64_t>(count));
  put(records);
  return bytes + sync;
}

}  // namespace lakedex::avro
