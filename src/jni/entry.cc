#include <malloc.h>

#include "jni/commands.h"

namespace lakedex::jni {
namespace {

// One for all sessions and tasks of the process. It outlives the static objects, since daemon threads may still be
// planning.
Cache& SharedCache() {
  static auto* const cache = new Cache();
  return *cache;
}

KnownDamage& SharedDamage() {
  static auto* const damage = new KnownDamage();
  return *damage;
}

std::string Dispatch(const Jvm& jvm, std::string_view request) {
  ByteReader in(request);
  const std::string_view command = in.String();
  const std::string_view home = in.String();
  RequirePlainUrl(home);
  SharedCache().SetCapacity(in.Varint());
  JvmStore store(jvm);
  const size_t executor_cores = in.Varint();
  const uint64_t driver_pages = in.Varint();
  JvmEngine engine(jvm, executor_cores, driver_pages, std::string(in.String()));
  const Workspace work{{store, SharedCache(), engine, SharedDamage()}, engine, Home(AbsolutePath(home)), in.Varint()};
  if (command == "has_indexes") return {static_cast<char>(HasIndexes(work.io, work.home, std::string(in.String())))};
  if (command == "hash_indexes") return ListHashIndexes(work, in);
  if (command == "plan") return PlanForSpark(work, in);
  if (command == "fetch") return FetchPortions(work.io, in);
  if (command == "survey") return SurveyTable(work, in);
  if (command == "find_rows") return FindRows(work, in);
  if (command == "table_files") return ListTableFiles(work.io, in);
  if (command == "fetch_file") return FetchFile(work.io, in);
  if (command == "map_pages") return MapPagesOf(work.io, in);
  if (command == "check_leaves") return CheckLeaves(work.io, in);
  if (command == "open_scatter") return OpenScatter(in);
  if (command == "scatter_rows") return ScatterRows(in);
  if (command == "gather_pieces") return GatherPieces(work.io, in);
  const JsonDocument arguments(in.String());
  if (command == "parameters") return ParametersOf(arguments.root()["operation"].Text());
  if (command == "advise") return AdviseForSpark(work, engine, arguments.root(), in);
  if (command == "what_if") return WhatIfForSpark(work, engine, arguments.root(), in);
  std::string answer = RunOperation(work, engine, command, arguments.root());
#ifdef __GLIBC__
  // What the lists of a large table took would else stay with this thread's arena, and count against the driver's
  // limit.
  malloc_trim(0);
#endif
  return answer;
}

std::string Answer(JNIEnv* env, jobject host, jbyteArray request) {
  const auto failure = [](ErrorKind kind, const char* message) {
    return std::string(1, static_cast<char>(static_cast<int>(kind) + 1)) + message;
  };
  try {
    return '\0' + Dispatch(Jvm(env, host), BytesOf(env, request));
  } catch (const Error& error) {
    return failure(error.kind(), error.what());
  } catch (const std::exception& exception) {
    return failure(ErrorKind::kStorage, exception.what());
  }
}

}  // namespace
}  // namespace lakedex::jni

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" JNIEXPORT jbyteArray JNICALL Java_lakedex_spark_core_Native_call(JNIEnv* env, jobject /*self*/, jobject host,
                                                                            jbyteArray request) {
  return lakedex::jni::ArrayOf(env, lakedex::jni::Answer(env, host, request));
}
