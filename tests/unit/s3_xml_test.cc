#include <catch.hpp>

#include "storage/s3/xml.h"

namespace lakedex::s3 {
namespace {

constexpr std::string_view kListing = R"(<?xml version="1.0" encoding="UTF-8"?>
<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">
  <Prefix>t/</Prefix>
  <IsTruncated>true</IsTruncated>
  <NextContinuationToken>1ue/+=</NextContinuationToken>
  <!-- <Contents><Key>t/not there</Key></Contents> -->
  <Contents>
    <Key>t/a</Key><LastModified>2024-02-29T23:59:59.000Z</LastModified><ETag>&quot;5d&#34;</ETag><Size>7</Size>
  </Contents>
  <CommonPrefixes><Prefix>t/inner/</Prefix></CommonPrefixes>
</ListBucketResult>)";

TEST_CASE("A listing gives its objects, its folders and where it goes on") {
  const ListingPage page = ParseListing(kListing).value();
  REQUIRE(page.objects.size() == 1);
  CHECK(page.objects[0].key == "t/a");
  CHECK(page.objects[0].size == "7");
  CHECK(page.objects[0].last_modified == "2024-02-29T23:59:59.000Z");
  CHECK(page.objects[0].etag == "\"5d\"");
  CHECK(page.prefixes == std::vector<std::string>{"t/inner/"});
  CHECK(page.is_truncated);
  CHECK(page.continuation_token == "1ue/+=");
}

TEST_CASE("A listed key keeps every byte") {
  const auto key = [](const std::string& text) {
    const std::string xml = "<ListBucketResult><Contents><Key>" + text + "</Key></Contents></ListBucketResult>";
    return ParseListing(xml).value().objects.at(0).key;
  };
  CHECK(key("a&amp;lt;&lt;&#x20AC;&#1;") == "a&lt;<\xe2\x82\xac\x01");
  CHECK(key("<![CDATA[a&b]]>") == "a&b");
  for (const char* same : {" ", " a\r\n\tb ", "\xc3\xa9\xff"}) CHECK(key(same) == same);
}

TEST_CASE("Only a whole listing is one") {
  for (size_t size = 0; size < kListing.size(); ++size) {
    CAPTURE(size);
    REQUIRE_FALSE(ParseListing(kListing.substr(0, size)).has_value());
  }
  CHECK_FALSE(ParseListing("<html><body>Sign in</body></html>").has_value());
  CHECK(ParseListing("<ListBucketResult/>").value().objects.empty());
}

TEST_CASE("An error's code is found as far as its body is XML") {
  CHECK(TextOf("<Error><Code>SlowDown</Code><Region>eu-west-1</Region></Error>", "Region") == "eu-west-1");
  CHECK(TextOf("<Response><Error><Code>SlowDown</Code><Message>Plea", "Code") == "SlowDown");
  CHECK(TextOf("Bad Gateway", "Code").empty());
  CHECK(TextOf({}, "Code").empty());
}

}  // namespace
}  // namespace lakedex::s3
