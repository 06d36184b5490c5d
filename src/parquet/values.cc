#include "parquet/values.h"

#include <algorithm>

#include "common/limits.h"
#include "parquet/encodings.h"

namespace lakedex::parquet {
namespace {

using Spans = std::span<const Span>;

void RequireRoom(uint64_t bytes) {
  if (bytes > kMostFetchBytes) Fail(ErrorKind::kUnsupported, "the rows are too large");
}

template <typename Visit>
void ForEachValue(Spans wanted, const Visit& visit) {
  for (const Span& span : wanted) {
    for (uint64_t value = span.first; value < span.end(); ++value) visit(value);
  }
}

template <typename Visit>
void ForEachInHybrid(HybridReader reader, Spans wanted, const Visit& visit) {
  uint64_t next = 0;
  for (const Span& span : wanted) {
    reader.Skip(span.first - next);
    for (next = span.first; next < span.end(); ++next) visit(reader.Next());
  }
}

void AppendPlain(const Primitive& column, const ValueBytes& page, Spans wanted, std::string& out) {
  if (column.type == Type::kBoolean) {
    const std::string_view bits = page.Need((wanted.back().end() + 7) / 8);
    return ForEachValue(wanted,
                        [&](uint64_t value) { out += static_cast<char>((bits[value / 8] >> (value % 8)) & 1); });
  }
  if (column.width != 0) {
    const std::string_view bytes = page.Need(wanted.back().end() * column.width);
    for (const Span& span : wanted) out.append(bytes, span.first * column.width, span.count * column.width);
    return;
  }
  std::string_view bytes;
  uint64_t offset = 0;
  const auto pass = [&](uint64_t count) {
    for (; count > 0; --count) {
      if (offset + sizeof(uint32_t) > bytes.size()) bytes = page.Need(offset + sizeof(uint32_t));
      offset += sizeof(uint32_t) + LoadFixed<uint32_t>(bytes.data() + offset);
    }
  };
  uint64_t next = 0;
  for (const Span& span : wanted) {
    pass(span.first - next);
    const uint64_t start = offset;
    pass(span.count);
    out.append(page.Need(offset), start, offset - start);
    next = span.end();
  }
}

void AppendFromDictionary(const ValueBytes& page, Spans wanted, DictionaryReader& dictionary, std::string& out) {
  ByteReader in(page.All());
  const auto width = in.Fixed<uint8_t>();
  std::vector<uint32_t> numbers;
  ForEachInHybrid({in.rest(), width}, wanted, [&](uint32_t number) { numbers.push_back(number); });
  dictionary.Reach(std::ranges::max(numbers));
  uint64_t size = out.size();
  for (const uint32_t number : numbers) size += dictionary.At(number).size();
  RequireRoom(size);
  for (const uint32_t number : numbers) out += dictionary.At(number);
}

// Up to the last that is wanted.
std::vector<int64_t> ReadDeltas(ByteReader& in, bool narrow, Spans wanted) {
  RequireRoom(wanted.back().end() * sizeof(int64_t));
  std::vector<int64_t> values(wanted.back().end());
  DecodeFirstDeltas(in, narrow, values);
  return values;
}

void AppendDeltas(const Primitive& column, const ValueBytes& page, Spans wanted, std::string& out) {
  ByteReader in(page.All());
  const std::vector<int64_t> values = ReadDeltas(in, column.type == Type::kInt32, wanted);
  ForEachValue(wanted,
               [&](uint64_t value) { out.append(reinterpret_cast<const char*>(&values[value]), column.width); });
}

void AppendDeltaStrings(const Primitive& column, bool has_prefixes, const ValueBytes& page, Spans wanted,
                        std::string& out) {
  ByteReader in(page.All());
  const std::vector<int64_t> prefixes = has_prefixes ? ReadDeltas(in, true, wanted) : std::vector<int64_t>();
  const std::vector<int64_t> lengths = ReadDeltas(in, true, wanted);
  std::string joined;
  std::string_view text;
  uint64_t next = 0;
  ForEachValue(wanted, [&](uint64_t value) {
    for (; next <= value; ++next) {
      text = in.Take(lengths[next]);
      if (!has_prefixes) continue;
      if (static_cast<uint64_t>(prefixes[next]) > joined.size()) Fail(ErrorKind::kCorrupt, "a prefix is too long");
      joined.resize(prefixes[next]);
      text = joined.append(text);
    }
    if (column.width != 0 && text.size() != column.width) Fail(ErrorKind::kCorrupt, "a value has another length");
    if (column.width == 0) PutFixed(out, static_cast<uint32_t>(text.size()));
    RequireRoom(out.append(text).size());
  });
}

void AppendFromStreams(const Primitive& column, const ValueBytes& page, Spans wanted, std::string& out) {
  const std::string_view bytes = page.All();
  const uint64_t count = bytes.size() / column.width;
  if (wanted.back().end() > count || bytes.size() % column.width != 0)
    Fail(ErrorKind::kCorrupt, "a page ends too early");
  ForEachValue(wanted, [&](uint64_t value) {
    for (uint64_t byte = 0; byte < column.width; ++byte) out += bytes[(byte * count) + value];
  });
}

}  // namespace

void AppendValues(const Primitive& column, Encoding encoding, const ValueBytes& page, Spans wanted,
                  DictionaryReader& dictionary, std::string& out) {
  const bool is_boolean = column.type == Type::kBoolean;
  const bool is_bytes = column.type == Type::kBytes || column.type == Type::kFixedBytes;
  if (encoding == Encoding::kPlain) {
    AppendPlain(column, page, wanted, out);
  } else if (UsesDictionary(encoding) && !is_boolean) {
    AppendFromDictionary(page, wanted, dictionary, out);
  } else if (encoding == Encoding::kRle && is_boolean) {
    ByteReader in(page.All());
    ForEachInHybrid({in.Take(in.Fixed<uint32_t>()), 1}, wanted,
                    [&](uint32_t bit) { out += static_cast<char>(bit & 1); });
  } else if (encoding == Encoding::kDeltas && (column.type == Type::kInt32 || column.type == Type::kInt64)) {
    AppendDeltas(column, page, wanted, out);
  } else if ((encoding == Encoding::kDeltaLengths || encoding == Encoding::kDeltaPrefixes) && is_bytes) {
    AppendDeltaStrings(column, encoding == Encoding::kDeltaPrefixes, page, wanted, out);
  } else if (encoding == Encoding::kByteStreams && column.width != 0) {
    AppendFromStreams(column, page, wanted, out);
  } else {
    Fail(ErrorKind::kUnsupported, "a page has an encoding that lakedex does not read");
  }
  RequireRoom(out.size());
}

}  // namespace lakedex::parquet
