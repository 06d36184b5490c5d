#include "maintenance/lookup.h"
#include "operations/definitions.h"

namespace lakedex {
namespace {

Records RunCreate(const Workspace& work, const Record& arguments) {
  const CreateOptions options = CreateOptionsOf(arguments);
  Outcome created = Create(work, options);
  if (created.changed) created.message += work.engine.NoticeOfTypes(OpenIndex(work, options.name).state.definition);
  return RecordsOf({created});
}

}  // namespace

void AddCreateOperations(std::vector<Operation>& all) {
  Attributes options = DefiningOptions();
  options.insert(options.end(), {{"if_not_exists", DataType::kFlag}, {"replace", DataType::kFlag}});
  all.push_back({"create_index", {kIndexName, kSource}, options, OutcomeColumns(), RunCreate});
}

}  // namespace lakedex
