#pragma once

#include "storage/s3/transport.h"

namespace lakedex::s3 {

// Percent-encoding, in the form that signatures require.
std::string UriEncode(std::string_view text, bool keep_slashes);

// Adds the headers of AWS Signature Version 4. The request's URL must be encoded, with its query sorted by name.
// Google takes that too, but not beside a header of its own. Such a request gets the same under Google's names.
void Sign(const Access& access, int64_t now_ms, HttpRequest& request);

}  // namespace lakedex::s3
