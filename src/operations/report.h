#pragma once

#include "planner/advisor/advise.h"
#include "planner/fetching.h"
#include "planner/plan_files.h"

namespace lakedex {

// What a query would read, found by planning it and its scans without running it.
struct Explanation : PlanFiles {
  std::vector<Rejection> rejections;
  size_t scans = 0;
  FetchForecast fetches;
  // Whether an index will get its keys from a join, so that the files are not known yet.
  bool awaits_keys = false;
  std::string plan;
  std::vector<std::string> operators;
};

// An index that does not exist.
struct Imagined {
  std::string name;
  advisor::Forecast forecast;
};

// The text of an explanation.
std::string Report(Host& host, const Explanation& with, const Explanation& without, bool is_enabled);
// What an index that does not exist adds to it, and what a profile does.
std::string ReportOfImagined(const Imagined& imagined);
std::string ReportOfRun(const PlanFiles& run, uint64_t bytes, uint64_t requests);

}  // namespace lakedex
