#include "storage/s3/xml.h"

#include <pugixml.hpp>

namespace lakedex::s3 {
namespace {

// After a failure, `document` holds what came before it.
bool ParseXml(std::string_view xml, pugi::xml_document& document) {
  // Line ends and spaces stay as they are, since they may be part of a key.
  constexpr unsigned kOptions = pugi::parse_escapes | pugi::parse_cdata | pugi::parse_ws_pcdata_single;
  return document.load_buffer(xml.data(), xml.size(), kOptions, pugi::encoding_utf8);
}

}  // namespace

std::optional<ListingPage> ParseListing(std::string_view xml) {
  pugi::xml_document document;
  if (!ParseXml(xml, document)) return std::nullopt;
  const pugi::xml_node root = document.child("ListBucketResult");
  if (root.empty()) return std::nullopt;
  ListingPage page{.is_truncated = std::string_view(root.child_value("IsTruncated")) == "true",
                   .continuation_token = root.child_value("NextContinuationToken")};
  for (const pugi::xml_node object : root.children("Contents")) {
    page.objects.push_back({object.child_value("Key"), object.child_value("Size"), object.child_value("LastModified"),
                            object.child_value("ETag")});
  }
  for (const pugi::xml_node common : root.children("CommonPrefixes")) {
    page.prefixes.emplace_back(common.child_value("Prefix"));
  }
  return page;
}

std::string TextOf(std::string_view xml, std::string_view name) {
  pugi::xml_document document;
  ParseXml(xml, document);
  return document.find_node([&](pugi::xml_node node) { return node.name() == name; }).child_value();
}

}  // namespace lakedex::s3
