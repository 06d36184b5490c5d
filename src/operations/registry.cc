#include "operations/registry.h"

#include <algorithm>

namespace lakedex {

void AddCreateOperations(std::vector<Operation>& all);
void AddUpkeepOperations(std::vector<Operation>& all);
void AddErasureOperations(std::vector<Operation>& all);
void AddInspectionOperations(std::vector<Operation>& all);
void AddAnalysisOperations(std::vector<Operation>& all);
void AddFileOperations(std::vector<Operation>& all);
void AddUsageOperations(std::vector<Operation>& all);

const std::vector<Operation>& Operations() {
  static const std::vector<Operation> kAll = [] {
    std::vector<Operation> all;
    for (const auto add : {AddCreateOperations, AddUpkeepOperations, AddErasureOperations, AddInspectionOperations,
                           AddAnalysisOperations, AddFileOperations, AddUsageOperations})
      add(all);
    return all;
  }();
  return kAll;
}

const Operation& FindOperation(std::string_view name) {
  const auto found = std::ranges::find(Operations(), name, &Operation::name);
  if (found != Operations().end()) return *found;
  Texts names;
  for (const Operation& operation : Operations()) names.emplace_back(operation.name);
  Fail(ErrorKind::kUsage, "There is no operation named ", Quote(name), ".", DidYouMean(name, names));
}

}  // namespace lakedex
