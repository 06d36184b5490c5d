#pragma once

#include "common/json.h"
#include "jni/engine.h"
#include "jni/store.h"
#include "maintenance/operations.h"
#include "planner/planner.h"
#include "storage/path.h"

// What Spark asks of the core. The Scala class that reads each answer is named beside it.
namespace lakedex::jni {

// The snapshot that a Source describes.
std::shared_ptr<const Snapshot> OpenScanned(const Io& io, ByteReader& in);

// HashIndex.
std::string ListHashIndexes(const Workspace& work, ByteReader& in);
// ScanPlan.
std::string PlanForSpark(const Workspace& work, ByteReader& in);

// Fetching: the part of a ScanPlan with the rows that executors fetch by page.
void PutFetching(std::string& out, const Io& io, const ScanPlan& plan, double width);
// These three are asked on executors: the first by Fetching, and the others by Spread.
std::string FetchPortions(const Io& io, ByteReader& in);
std::string MapPagesOf(const Io& io, ByteReader& in);
std::string CheckLeaves(const Io& io, ByteReader& in);

// The two steps of an Exchange, asked on executors by the Scala class Exchange.
std::string OpenScatter(ByteReader& in);
std::string ScatterRows(ByteReader& in);
std::string GatherPieces(const Io& io, ByteReader& in);

// Advisor. `in` has the scans of the queries.
std::string AdviseForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in);
std::string WhatIfForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in);

// Python passes on whatever its caller gave, so this checks the types.
Record ArgumentsOf(const Json& given, const Attributes& attributes);
// What is NULL is left out.
JsonObject JsonOf(const Record& record);
// The names of an operation's required parameters, in their order.
std::string ParametersOf(std::string_view operation);
// Takes and gives JSON.
std::string RunOperation(const Workspace& work, JvmEngine& engine, std::string_view name, const Json& given);

}  // namespace lakedex::jni
