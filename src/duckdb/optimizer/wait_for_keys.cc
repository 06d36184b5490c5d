#include "duckdb/optimizer/source.h"
#include "duckdb/scan/scan.h"

namespace lakedex::duck {
namespace {

using Awaited = std::vector<std::shared_ptr<JoinKeys>>;
using Pipelines = db::vector<db::shared_ptr<db::Pipeline>>;

// It only orders pipelines, and is in none of them.
class PhysicalWait : public db::PhysicalOperator {
 public:
  PhysicalWait(db::PhysicalPlan& plan, db::PhysicalOperator& probe, Awaited keys)
      : PhysicalOperator(plan, db::PhysicalOperatorType::EXTENSION, probe.GetTypes(), probe.estimated_cardinality),
        keys_(std::move(keys)) {
    children.push_back(probe);
  }

  std::string GetName() const override { return "AFTER_JOIN_KEYS"; }

  void BuildPipelines(db::Pipeline& current, db::MetaPipeline& all) override {
    db::shared_ptr<db::Pipeline> build = BuildSideOf(current);
    children[0].get().BuildPipelines(current, all);
    if (!build) {
      for (const auto& keys : keys_) keys->GiveUp();
      return;
    }
    Pipelines pipelines;
    all.GetPipelines(pipelines, true);
    for (const auto& pipeline : pipelines) {
      if (pipeline.get() != &current && AwaitsKeys(*pipeline)) pipeline->AddDependency(build);
    }
  }

 private:
  // The join above has just made it.
  db::shared_ptr<db::Pipeline> BuildSideOf(const db::Pipeline& probe) const {
    for (const auto& dependency : probe.GetDependencies()) {
      auto pipeline = dependency.lock();
      const auto sink = pipeline->GetSink();
      if (sink && sink->type == db::PhysicalOperatorType::HASH_JOIN && &sink->children[0].get() == this)
        return pipeline;
    }
    return nullptr;
  }

  bool AwaitsKeys(db::Pipeline& pipeline) const {
    const auto source = pipeline.GetSource();
    if (!source || source->type != db::PhysicalOperatorType::TABLE_SCAN) return false;
    const auto& scan = source->Cast<db::PhysicalTableScan>();
    return IsOwnScan(scan.function) &&
           std::ranges::any_of(scan.bind_data->Cast<ScanBind>().join_keys,
                               [&](const auto& one) { return std::ranges::find(keys_, one.keys) != keys_.end(); });
  }

  Awaited keys_;
};

class LogicalWait : public db::LogicalExtensionOperator {
 public:
  explicit LogicalWait(Awaited keys) : keys_(std::move(keys)) {}

  std::string GetExtensionName() const override { return "lakedex"; }
  std::string GetName() const override { return "AFTER_JOIN_KEYS"; }
  db::vector<db::ColumnBinding> GetColumnBindings() override { return children.front()->GetColumnBindings(); }
  bool SupportSerialization() const override { return false; }

  db::PhysicalOperator& CreatePlan(ClientContext& /*context*/, db::PhysicalPlanGenerator& planner) override {
    return planner.Make<PhysicalWait>(planner.CreatePlan(*children.front()), keys_);
  }

 protected:
  void ResolveTypes() override { types = children.front()->types; }

 private:
  Awaited keys_;
};

}  // namespace

void WaitForKeys(ClientContext& context, db::unique_ptr<db::LogicalOperator>& probe, Awaited keys) {
  auto wait = db::make_uniq<LogicalWait>(std::move(keys));
  wait->SetEstimatedCardinality(probe->EstimateCardinality(context));
  wait->children.push_back(std::move(probe));
  probe = std::move(wait);
}

bool IsWaitForKeys(const db::LogicalOperator& op) {
  return op.type == db::LogicalOperatorType::LOGICAL_EXTENSION_OPERATOR &&
         op.Cast<db::LogicalExtensionOperator>().GetExtensionName() == "lakedex";
}

}  // namespace lakedex::duck
