#pragma once

#include "common/json.h"
#include "jni/engine.h"
#include "jni/store.h"
#include "maintenance/operations.h"
#include "planner/planner.h"
#include "storage/path.h"

// What the driver asks of the core. The Scala class that reads each answer is named beside it.
namespace lakedex::jni {

// The snapshot that a Source describes.
std::shared_ptr<const Snapshot> OpenScanned(const Io& io, ByteReader& in);

// HashIndex.
std::string ListHashIndexes(const Workspace& work, ByteReader& in);
// ScanPlan.
std::string PlanForSpark(const Workspace& work, ByteReader& in);

// Advisor. `in` has the scans of the queries.
std::string AdviseForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in);
std::string WhatIfForSpark(const Workspace& work, JvmEngine& engine, const Json& given, ByteReader& in);

CreateOptions CreateOptionsOf(const Json& given);
// Takes the arguments of the SQL function with this name, and gives its rows in JSON.
std::string RunOperation(const Workspace& work, JvmEngine& engine, std::string_view function, const Json& arguments);

}  // namespace lakedex::jni
