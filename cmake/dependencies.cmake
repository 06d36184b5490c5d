# Downloads the source packages of sources.txt with pip, and builds the small libraries in them.

set(LAKEDEX_SOURCES_DIR "${CMAKE_BINARY_DIR}/sources" CACHE PATH "Where the dependencies' sources are unpacked")

function(download_sources pins)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${pins}")
  file(SHA256 "${pins}" pins_hash)
  if(EXISTS "${LAKEDEX_SOURCES_DIR}/${pins_hash}")
    return()
  endif()
  message(STATUS "Downloading the sources of ${pins}")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --no-binary duckdb,deflate,pugixml,pyroaring,yyjson,zstd
            --requirement "${pins}" --dest "${LAKEDEX_SOURCES_DIR}"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not download the packages of ${pins}. Check that it reaches a package index.")
  endif()
  file(GLOB archives "${LAKEDEX_SOURCES_DIR}/*.tar.gz")
  foreach(archive IN LISTS archives)
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${LAKEDEX_SOURCES_DIR}")
    file(REMOVE "${archive}")
  endforeach()
  file(TOUCH "${LAKEDEX_SOURCES_DIR}/${pins_hash}")
endfunction()

# For DuckDB's headers, and its copies of Brotli, LZ4, Mbed TLS, RE2, Snappy, utf8proc and Catch. `place` is 0 or 1.
function(download_duckdb place)
  list(GET duckdb_pins ${place} pin)
  list(GET duckdb_hashes ${place} hash)
  file(CONFIGURE OUTPUT duckdb-${place}.txt CONTENT "${pin} --hash=${hash}\n")
  download_sources("${CMAKE_BINARY_DIR}/duckdb-${place}.txt")
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/duckdb_versions.cmake")
download_sources("${CMAKE_CURRENT_LIST_DIR}/sources.txt")
download_duckdb(0)

set(duckdb "${LAKEDEX_SOURCES_DIR}/duckdb-${LAKEDEX_DUCKDB_VERSION}/external/duckdb")
set(bundled "${duckdb}/third_party")
set(libdeflate "${LAKEDEX_SOURCES_DIR}/deflate-0.9.0/libdeflate")
set(pugixml "${LAKEDEX_SOURCES_DIR}/pugixml-0.8.0/src/third_party/pugixml/src")
set(roaring "${LAKEDEX_SOURCES_DIR}/pyroaring-1.2.0/pyroaring")
set(yyjson "${LAKEDEX_SOURCES_DIR}/yyjson-4.0.6/yyjson")
set(zstd "${LAKEDEX_SOURCES_DIR}/zstd-1.5.7.2/zstd/lib")

file(GLOB brotli_sources "${bundled}/brotli/common/*.cpp" "${bundled}/brotli/dec/*.cpp")
file(GLOB zstd_sources "${zstd}/decompress/*.[cS]")
foreach(part debug entropy_common error_private fse_decompress xxhash zstd_common)
  list(APPEND zstd_sources "${zstd}/common/${part}.c")
endforeach()
foreach(part arm/cpu_features x86/cpu_features crc32 deflate_decompress gzip_decompress utils)
  list(APPEND libdeflate_sources "${libdeflate}/lib/${part}.c")
endforeach()

# Most of a fetch's time goes to these. They are apart from yyjson, whose memory.h would hide the system's.
add_library(lakedex_codecs STATIC ${brotli_sources} ${libdeflate_sources} ${zstd_sources}
  "${bundled}/lz4/lz4.cpp" "${bundled}/snappy/snappy.cc" "${bundled}/snappy/snappy-sinksource.cc")
target_include_directories(lakedex_codecs SYSTEM PUBLIC
  "${bundled}/brotli/include" "${libdeflate}" "${bundled}/lz4" "${bundled}/snappy" "${zstd}")
target_compile_definitions(lakedex_codecs PUBLIC ZSTD_STATIC_LINKING_ONLY)
target_compile_options(lakedex_codecs PRIVATE -w $<$<CONFIG:Release>:-O3>)

add_library(lakedex_third_party STATIC "${roaring}/roaring.c" "${yyjson}/yyjson.c" "${pugixml}/pugixml.cpp"
  "${bundled}/mbedtls/library/sha256.cpp" "${bundled}/mbedtls/library/platform_util.cpp")
target_include_directories(lakedex_third_party SYSTEM PUBLIC "${roaring}" "${yyjson}" "${bundled}/mbedtls/include" "${pugixml}")
target_compile_definitions(lakedex_third_party PUBLIC PUGIXML_NO_XPATH PUGIXML_NO_STL)
target_compile_options(lakedex_third_party PRIVATE -w)
target_link_libraries(lakedex_third_party PUBLIC lakedex_codecs)

# Under names of their own, since the extension meets DuckDB's copies, which may be of another version.
file(GLOB re2_sources "${bundled}/re2/re2/*.cc" "${bundled}/re2/util/*.cc")
list(FILTER re2_sources EXCLUDE REGEX "/(filtered_re2|prefilter_tree|set)\\.cc$")
add_library(lakedex_text STATIC ${re2_sources} "${bundled}/utf8proc/utf8proc.cpp")
target_include_directories(lakedex_text SYSTEM PUBLIC "${bundled}/re2" "${bundled}/utf8proc/include")
target_compile_definitions(lakedex_text PUBLIC duckdb_re2=lakedex_re2 duckdb=lakedex_unicode)
target_compile_options(lakedex_text PRIVATE -w -O1)
set_target_properties(lakedex_text PROPERTIES CXX_STANDARD 17)

# `tree` is DuckDB's source.
function(add_duckdb_headers target tree major)
  set(bundled "${tree}/third_party")
  add_library(${target} INTERFACE)
  target_compile_definitions(${target} INTERFACE LAKEDEX_DUCKDB_MAJOR=${major})
  target_include_directories(${target} SYSTEM INTERFACE
    "${tree}/src/include" "${tree}/extension/parquet/include" "${bundled}/parquet" "${bundled}/thrift"
    "${bundled}/fmt/include" "${bundled}/fast_float" "${bundled}/utf8proc/include" "${bundled}/re2"
    "${bundled}/fastpforlib")
endfunction()

add_duckdb_headers(duckdb_headers "${duckdb}" 1)

add_library(catch_headers INTERFACE)
target_include_directories(catch_headers SYSTEM INTERFACE "${bundled}/catch")

set(LAKEDEX_BUNDLED_LICENSES
  "duckdb=${duckdb}/LICENSE" "lz4=${bundled}/lz4/LICENSE" "snappy=${bundled}/snappy/LICENSE"
  "zstd=${bundled}/zstd/LICENSE" "libdeflate=${libdeflate}/COPYING" "roaring=${roaring}/../LICENSE"
  "yyjson=${yyjson}/../LICENSE" "mbedtls=${bundled}/mbedtls/LICENSE" "pugixml=${pugixml}/../LICENSE.md"
  "brotli=${bundled}/brotli/LICENSE" "re2=${bundled}/re2/LICENSE" "utf8proc=${bundled}/utf8proc/LICENSE")
