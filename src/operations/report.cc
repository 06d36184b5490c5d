#include "operations/report.h"

#include <algorithm>
#include <cmath>

namespace lakedex {
namespace {

std::string Listed(const std::string& title, std::vector<std::string> paths) {
  constexpr size_t kShown = 10;
  if (paths.empty()) return "";
  const std::string more = paths.size() > kShown ? Concat("\n  and ", paths.size() - kShown, " more") : "";
  paths.resize(std::min(kShown, paths.size()));
  return Concat(title, ":\n  ", Join(paths, "\n  "), more, "\n");
}

std::string OnlyIn(const Explanation& one, const Explanation& other) {
  std::vector<std::string> names;
  std::ranges::set_difference(one.operators, other.operators, std::back_inserter(names));
  return names.empty() ? "none" : Join(names, ", ");
}

std::string LocatorsText(const PlanFiles& files) {
  std::string text;
  if (files.located_files > 0) {
    text += Concat("Searched in memory: ", Count(files.located_files, "data file"),
                   " that the index has not seen. A new process reads their keys again, until a refresh.\n");
  }
  if (files.files_to_locate > 0) {
    text += Concat("Keys to read whole, so that this and later lookups search them in memory: ",
                   Count(files.files_to_locate, "data file"), "\n");
  }
  return text;
}

}  // namespace

std::string Report(Host& host, const Explanation& with, const Explanation& without, bool is_enabled) {
  std::string text = Concat("Plan with indexes:\n", with.plan, "\nPlan without indexes:\n", without.plan,
                            "\nIndexes used: ", with.indexes.empty() ? "none" : Join(with.indexes, ", "),
                            is_enabled ? "" : " (once enabled: indexes are off now)", "\n");
  for (const auto& [index, code, message] : with.rejections) {
    text += Concat("  ", index, index.empty() ? "" : ": ", code, ". ", message, "\n");
  }
  return text +
         Concat("Operators only with indexes: ", OnlyIn(with, without),
                "\nOperators only without: ", OnlyIn(without, with),
                "\nTo read with indexes: ", Count(with.index_files.size(), "index file"), " and ",
                Count(with.data_files.size(), "data file"), ", at most ", HumanBytes(with.bytes),
                with.awaits_keys ? ", before a join gives its keys (profile the query to see what they select)" : "",
                "\n", LocatorsText(with), with.fetches.Text(host, with.located_files > 0),
                "To read without: ", Count(without.data_files.size(), "data file"), ", at most ",
                HumanBytes(without.bytes), "\n", Listed("Index files", with.index_files),
                Listed("Data files", with.data_files));
}

std::string ReportOfImagined(const Imagined& imagined) {
  uint64_t fetched = 0;
  for (const advisor::Forecast::Scan& scan : imagined.forecast.scans) fetched += scan.fetched.files;
  const int64_t tenths = std::llround(imagined.forecast.speedup * 10);
  return Concat("The index ", Quote(imagined.name),
                " does not exist, so its figures are estimates and its files are not listed.\nIt would take ",
                HumanBytes(imagined.forecast.bytes), ", and lead to ", Count(fetched, "data file"),
                ". The query would be ", tenths / 10, ".", tenths % 10, " times as fast as now.\n");
}

std::string ReportOfRun(const PlanFiles& run, uint64_t bytes, uint64_t requests) {
  return Concat("Read by the query: ", bytes, " bytes of ", Count(run.index_files.size(), "index file"), " and ",
                Count(run.data_files.size(), "data file"), ", with ", requests, " requests to object stores\n");
}

}  // namespace lakedex
