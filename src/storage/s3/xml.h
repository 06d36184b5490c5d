#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex::s3 {

// One answer to ListObjectsV2.
struct ListingPage {
  struct Object {
    std::string key;
    std::string size;
    std::string last_modified;
    std::string etag;
  };

  std::vector<Object> objects;
  std::vector<std::string> prefixes;
  bool is_truncated = false;
  std::string continuation_token;
};

// Nothing unless `xml` is a whole listing.
std::optional<ListingPage> ParseListing(std::string_view xml);

// The text of the first element with this name in an error's body, or nothing. The body may be cut short, or no XML.
std::string TextOf(std::string_view xml, std::string_view name);

}  // namespace lakedex::s3
