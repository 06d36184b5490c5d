#pragma once

#include <string>
#include <string_view>

#include "index/runs/run.h"

namespace lakedex::fuzz {

// Gives any bytes to a target's parsers, and uses what they return. They must accept the bytes or throw an Error, whose
// message is the result. Any other exception is a fault.
std::string Feed(std::string_view target, std::string_view input);

void FeedAvro(std::string_view input);
void FeedVector(std::string_view input);
void FeedText(std::string_view input);
void FeedParquet(std::string_view input);
void FeedSearch(std::string_view input);
// These take a Folder.
void FeedIceberg(std::string_view input);
void FeedDelta(std::string_view input);
void FeedHudi(std::string_view input);
void FeedIndex(std::string_view input);

// FeedIndex's part for a run of a search index.
void ReadTokens(const Io& io, const Run& run);

}  // namespace lakedex::fuzz
