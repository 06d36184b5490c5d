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

// Narrowing, for a scan that stays Spark's own. Before it runs: whether a join's keys are worth collecting.
std::string SurveyTable(const Workspace& work, ByteReader& in);
// Found: the files and rows that may meet a condition. It names no index if none helps, and then says nothing.
std::string FindRows(const Workspace& work, ByteReader& in);
std::string ListTableFiles(const Io& io, ByteReader& in);
// Tells an executor where a file and its page map are.
std::string PlaceOf(const DataFile& file, const StoredMap& map);
// WantedRows, on an executor: the excerpts of all its rows, or nothing.
std::string FetchFile(const Io& io, ByteReader& in);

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
// Signature: an operation's required parameters in their order, all its arguments, and its columns.
std::string ParametersOf(std::string_view operation);
// Takes and gives JSON.
std::string RunOperation(const Workspace& work, JvmEngine& engine, std::string_view name, const Json& given);

}  // namespace lakedex::jni
