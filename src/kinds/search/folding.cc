#include "kinds/search/folding.h"

#include <utf8proc.hpp>

#include <array>
#include <span>

namespace lakedex::search {
namespace {

namespace unicode = lakedex_unicode;

int32_t SimplyFolded(int32_t point) {
  return unicode::utf8proc_tolower(unicode::utf8proc_toupper(point));
}

bool IsLeftOut(int32_t point) {
  // Turkish and Lithuanian add and remove this dot, and Java puts the replacement character for bytes that are not
  // valid.
  constexpr int32_t kDotAbove = 0x307;
  constexpr int32_t kReplacement = 0xFFFD;
  // A later version of Unicode may give these two kinds of character another case.
  const auto category = unicode::utf8proc_category(point);
  const bool lacks_partner = (category == unicode::UTF8PROC_CATEGORY_LU || category == unicode::UTF8PROC_CATEGORY_LL) &&
                             unicode::utf8proc_toupper(point) == unicode::utf8proc_tolower(point);
  return point == kDotAbove || point == kReplacement || category == unicode::UTF8PROC_CATEGORY_CN || lacks_partner;
}

void AppendPoint(int32_t point, std::string& out) {
  // Lithuanian writes the lower case of Ì, Í and Ĩ with separate accents.
  if (point == 0xEC || point == 0xED || point == 0x129) {
    out += point == 0xEC ? "i\u0300" : point == 0xED ? "i\u0301" : "i\u0303";
  } else if (!IsLeftOut(point)) {
    std::array<uint8_t, 4> bytes{};
    out.append(reinterpret_cast<const char*>(bytes.data()), unicode::utf8proc_encode_char(point, bytes.data()));
  }
}

}  // namespace

bool AppendFolded(std::string_view text, std::string& out) {
  bool is_valid = true;
  while (!text.empty()) {
    size_t ascii = 0;
    while (ascii < text.size() && static_cast<uint8_t>(text[ascii]) < 0x80) ++ascii;
    out.append(text.substr(0, ascii));
    for (char& byte : std::span(out).last(ascii))
      byte = static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte + 32 : byte);
    text.remove_prefix(ascii);
    if (text.empty()) break;

    int32_t point = 0;
    const auto length =
        unicode::utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &point);
    text.remove_prefix(length > 0 ? length : 1);
    is_valid = is_valid && length > 0;
    if (length <= 0) continue;
    std::array<int32_t, 4> points{};
    int unused = 0;
    const auto count = unicode::utf8proc_decompose_char(SimplyFolded(point), points.data(), points.size(),
                                                        unicode::UTF8PROC_CASEFOLD, &unused);
    for (const int32_t one : std::span(points).first(count)) AppendPoint(SimplyFolded(one), out);
  }
  return is_valid;
}

}  // namespace lakedex::search
