cmake_minimum_required(VERSION 3.24)
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(lakedex VERSION ${version} LANGUAGES C CXX ASM)

option(LAKEDEX_TESTS "Build the unit tests" OFF)
option(LAKEDEX_WERROR "Treat compiler warnings as errors" OFF)
set(LAKEDEX_SANITIZE "" CACHE STRING "Build only the core and its tests, with these sanitizers")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "lakedex builds on Linux only.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# DuckDB's classes change their layout without NDEBUG, and the stock library is built with it.
add_compile_definitions(NDEBUG)
add_compile_options(-fno-semantic-interposition -ffunction-sections $<$<CONFIG:Release>:-O2>)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(cmake/dependencies.cmake)

# Compiles each folder of a target as one unit, which takes a third of the time.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# The GCC warnings that are off fire on DuckDB's and the standard library's headers, and on units of several sources.
add_library(lakedex_warnings INTERFACE)
target_compile_options(lakedex_warnings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-maybe-uninitialized;-Wno-restrict>"
  $<$<BOOL:${LAKEDEX_WERROR}>:-Werror>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/common/*.cc src/storage/*.cc src/parquet/*.cc src/table/*.cc src/index/*.cc src/fetch/*.cc src/planner/*.cc
  src/maintenance/*.cc src/operations/*.cc src/kinds/*.cc)
add_library(lakedex_core STATIC ${core_sources})
compile_by_folder(lakedex_core)
target_include_directories(lakedex_core PUBLIC src)
target_precompile_headers(lakedex_core PRIVATE <algorithm> <atomic> <chrono> <cmath> <deque> <functional> <map> <memory> <mutex>
  <optional> <ranges> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector>)
target_link_libraries(lakedex_core PUBLIC lakedex_third_party Threads::Threads PRIVATE lakedex_text lakedex_warnings)

if(LAKEDEX_TESTS OR LAKEDEX_SANITIZE)
  include(cmake/tests.cmake)
endif()
if(LAKEDEX_SANITIZE)
  return()
endif()

if(SKBUILD)
  set(for_python ON)
  set(for_other_hosts OFF)
else()
  set(for_python OFF)
  set(for_other_hosts ON)
endif()

# The wheel asks for the component `python`. An installation that names none gets the C package.
install(CODE "set(CMAKE_INSTALL_COMPONENT native)")

include(cmake/extension.cmake)
foreach(license IN LISTS LAKEDEX_BUNDLED_LICENSES)
  string(REGEX MATCH "^([^=]+)=(.*)$" _ "${license}")
  install(FILES "${CMAKE_MATCH_2}" DESTINATION lakedex/licenses RENAME "${CMAKE_MATCH_1}.txt" COMPONENT python)
endforeach()

include(cmake/spark.cmake)
include(cmake/native.cmake)
