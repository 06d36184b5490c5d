#include "index/kind.h"

#include <algorithm>

#include "index/features.h"
#include "index/runs/layout.h"

namespace lakedex {
namespace {

const KindType& TypeFor(const KindRequest& request) {
  Texts names;
  for (const KindType* type : KindTypes()) {
    if (request.name.empty() && type->IsImpliedBy(request.options)) return *type;
    names.emplace_back(type->name());
  }
  return *KindTypes()[Choice("index kind", request.name, names)];
}

bool Lists(const Attributes& list, const Attribute& one) {
  return std::ranges::count(list, std::string_view(one.name), &Attribute::name) > 0;
}

// What would be a user's mistake is damage in a file.
KindPtr AsStored(const std::function<KindPtr()>& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    Fail(ErrorKind::kCorrupt, "a parameter is not valid. ", error.what());
  }
}

}  // namespace

const char* Kind::Refusal(size_t /*key*/, const Field& column) const {
  if (column.is_scalar() && IsStorable(column)) return nullptr;
  return column.is_nested() || column.kind == TypeKind::kVariant
             ? "a key must have a primitive type, unless the index has the kind search"
             : "a key must have a primitive type that indexes support";
}

Attributes OfAllKinds(Attributes (KindType::*list)() const) {
  Attributes all;
  for (const KindType* type : KindTypes()) {
    for (const Attribute& one : (type->*list)()) {
      if (!Lists(all, one)) all.push_back(one);
    }
  }
  return all;
}

KindPtr DefineKind(const KindRequest& request, const KindType::KeyAdder& add_key) {
  const KindType& type = TypeFor(request);
  const Attributes own = type.options();
  for (const KindType* other : KindTypes()) {
    for (const Attribute& option : other->options()) {
      if (!request.options.Has(option.name) || Lists(own, option)) continue;
      Fail(ErrorKind::kUsage, "Only a ", other->name(), " index has the option ", option.name, ", and this is a ",
           type.name(), " index. Leave it out.");
    }
  }
  return type.Define(request, add_key);
}

KindPtr KindFromJson(const Json& definition) {
  const std::string_view name = definition["kind"].Text();
  const auto type = std::ranges::find(KindTypes(), name, &KindType::name);
  if (type == KindTypes().end()) FailUnknownToRelease(name);
  return AsStored([&] { return (*type)->FromJson(definition); });
}

KindPtr DecodeKind(uint64_t number, size_t key_count, ByteReader& parameters) {
  for (const KindType* type : KindTypes()) {
    if (KindPtr kind = AsStored([&] { return type->Decode(number, key_count, parameters); })) return kind;
  }
  Fail(ErrorKind::kCorrupt, "its layout is unknown");
}

}  // namespace lakedex
