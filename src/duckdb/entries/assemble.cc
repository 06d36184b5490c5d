#include "duckdb/entries/assemble.h"

#include <array>

#include "duckdb/base/values.h"

namespace lakedex::duck {
namespace {

// DuckDB's constructor, without its calls of memcpy. It reads up to INLINE_LENGTH bytes past a short value.
void PutShortString(const char* bytes, uint32_t size, void* out) {
  static constexpr std::array<uint32_t, 6> kOnesThenZeros = {~0U, ~0U, ~0U};
  const char* mask = reinterpret_cast<const char*>(kOnesThenZeros.data()) + (db::string_t::INLINE_LENGTH - size);
  const uint64_t first = size | (uint64_t{LoadFixed<uint32_t>(bytes) & LoadFixed<uint32_t>(mask)} << 32);
  const uint64_t second = LoadFixed<uint64_t>(bytes + 4) & LoadFixed<uint64_t>(mask + 4);
  std::memcpy(out, &first, sizeof(first));
  std::memcpy(static_cast<char*>(out) + sizeof(first), &second, sizeof(second));
}

void CopyStrings(const PrimitiveData& data, std::span<const uint32_t> slots, Vector& result, db::string_t* out) {
  const uint32_t* offsets = data.offsets.data();
  const char* bytes = data.bytes.data();
  const uint32_t begin = offsets[slots.front()];
  // Where most slots are wanted, one copy of all their bytes is faster than one for each.
  const bool at_once = slots.size() * 2 > slots.back() - slots.front();
  const char* copy = nullptr;
  for (const uint32_t slot : slots) {
    const uint32_t size = offsets[slot + 1] - offsets[slot];
    if (size <= db::string_t::INLINE_LENGTH) {
      PutShortString(bytes + offsets[slot], size, out++);
      continue;
    }
    if (at_once && copy == nullptr) {
      const db::string_t all(bytes + begin, offsets[slots.back() + 1] - begin);
      copy = db::StringVector::AddStringOrBlob(result, all).GetPointer();
    }
    if (at_once) {
      std::construct_at(out++, copy + (offsets[slot] - begin), size);
    } else {
      *out++ = db::StringVector::AddStringOrBlob(result, db::string_t(bytes + offsets[slot], size));
    }
  }
}

template <typename From, typename To>
void CopyNumbers(const From* values, std::span<const uint32_t> slots, To* out) {
  if (slots.back() - slots.front() + 1 == slots.size()) {
    std::copy_n(values + slots.front(), slots.size(), out);
  } else {
    for (const uint32_t slot : slots) *out++ = static_cast<To>(values[slot]);
  }
}

Int128 WideAt(const PrimitiveColumn& primitive, const PrimitiveData& data, uint32_t slot) {
  if (primitive.holds_integers()) return data.integers[slot];
  return data.BytesAt(slot).empty() ? 0 : FromBigEndian(data.BytesAt(slot));
}

void CopyScalars(const PrimitiveColumn& primitive, const PrimitiveData& data, std::span<const uint32_t> slots,
                 Vector& result, idx_t offset) {
  WithStorageType(result.GetType(), [&]<typename T>(T) {
    T* out = MutableData<T>(result) + offset;
    if constexpr (std::is_same_v<T, db::string_t>) {
      CopyStrings(data, slots, result, out);
    } else if constexpr (std::is_same_v<T, db::hugeint_t>) {
      for (const uint32_t slot : slots) *out++ = HugeOf(WideAt(primitive, data, slot), !primitive.is_decimal);
    } else if constexpr (std::is_floating_point_v<T>) {
      CopyNumbers(data.reals.data(), slots, out);
    } else if (primitive.holds_integers()) {
      CopyNumbers(data.integers.data(), slots, out);
    } else {
      for (const uint32_t slot : slots) *out++ = static_cast<T>(WideAt(primitive, data, slot));
    }
  });
  if (!data.has_nulls) return;
  db::ValidityMask& validity = MutableValidity(result);
  const uint8_t* levels = data.definitions.data();
  const uint8_t present_level = primitive.max_definition;
  constexpr size_t kBits = db::ValidityMask::BITS_PER_VALUE;
  for (size_t i = 0; i < slots.size();) {
    const size_t word = (offset + i) / kBits;
    uint64_t nulls = 0;
    for (size_t bit = (offset + i) % kBits; bit < kBits && i < slots.size(); ++bit, ++i) {
      nulls |= static_cast<uint64_t>(levels[slots[i]] != present_level) << bit;
    }
    if (nulls == 0) continue;
    validity.EnsureWritable();
    validity.GetData()[word] &= ~nulls;
  }
}

// Walks the primitive columns of one nested column, a row at a time.
class NestedReader {
 public:
  NestedReader(BlockDecoder& block, size_t column) : field_(block.layout().columns()[column]) {
    const size_t first = block.layout().FirstPrimitive(column);
    for (size_t i = first; i < first + PrimitiveCount(field_); ++i) {
      cursors_.push_back({&block.layout().primitives()[i], &block.Data(i)});
    }
  }

  // Rows must come in order.
  void Read(uint32_t row, Vector& result, idx_t at) {
    for (; next_row_ < row; ++next_row_) {
      for (Cursor& cursor : cursors_) {
        for (++cursor.slot; cursor.Continues(1);) ++cursor.slot;
      }
    }
    ReadValue(field_, cursors_.data(), {}, false, result, at);
    ++next_row_;
  }

 private:
  struct Cursor {
    const PrimitiveColumn* primitive;
    const PrimitiveData* data;
    uint32_t slot = 0;

    // Whether the slot goes on with a list that at least `depth` lists enclose.
    bool Continues(uint8_t depth) const { return slot < data->repetitions.size() && data->repetitions[slot] >= depth; }
  };

  struct Parent {
    uint8_t depth = 0;
    uint8_t definition = 0;
  };

  static void ReadChildren(const Field& field, Cursor* cursors, Parent parent, Vector& result, idx_t at) {
    for (size_t i = 0; i < field.children.size(); cursors += PrimitiveCount(field.children[i++])) {
      Vector& child = field.kind == TypeKind::kList ? result : StructField(result, i);
      ReadValue(field.children[i], cursors, parent, field.kind == TypeKind::kMap && i == 0, child, at);
    }
  }

  static void ReadValue(const Field& field, Cursor* cursors, Parent parent, bool required, Vector& result, idx_t at) {
    const uint8_t definition = cursors->data->definitions.at(cursors->slot);
    if (!field.is_nested()) {
      CopyScalars(*cursors->primitive, *cursors->data, {&cursors->slot, 1}, result, at);
      ++cursors->slot;
      return;
    }
    if (!required) ++parent.definition;
    const bool is_null = definition < parent.definition;
    if (is_null) FlatVector::SetNull(result, at, true);
    if (field.kind == TypeKind::kStruct && !is_null) return ReadChildren(field, cursors, parent, result, at);
    if (field.kind != TypeKind::kStruct) {
      MutableData<db::list_entry_t>(result)[at] = {db::ListVector::GetListSize(result), 0};
    }
    if (definition <= parent.definition) {
      for (size_t i = 0; i < PrimitiveCount(field); ++i) ++cursors[i].slot;
      return;
    }
    ++parent.definition;
    ++parent.depth;
    for (bool more = true; more; more = cursors->Continues(parent.depth)) {
      const idx_t size = db::ListVector::GetListSize(result);
      db::ListVector::Reserve(result, size + 1);
      ReadChildren(field, cursors, parent, db::ListVector::GetEntry(result), size);
      db::ListVector::SetListSize(result, size + 1);
      ++MutableData<db::list_entry_t>(result)[at].length;
    }
  }

  const Field& field_;
  std::vector<Cursor> cursors_;
  uint32_t next_row_ = 0;
};

}  // namespace

void Assemble(BlockDecoder& block, size_t column, std::span<const uint32_t> rows, Vector& result, idx_t offset) {
  if (rows.empty()) return;
  if (block.layout().columns()[column].is_nested()) {
    NestedReader reader(block, column);
    for (const uint32_t row : rows) reader.Read(row, result, offset++);
    return;
  }
  const size_t primitive = block.layout().FirstPrimitive(column);
  CopyScalars(block.layout().primitives()[primitive], block.Data(primitive), rows, result, offset);
}

}  // namespace lakedex::duck
