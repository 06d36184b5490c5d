# What hosts other than Python need, in the build's folder `native`: DuckDB's library, the extension for it, and the C
# library. The target lakedex_native builds them, and the component `native` installs them.

option(LAKEDEX_NATIVE "Build the C library, and the extension for DuckDB's shell" ${for_other_hosts})
set(LAKEDEX_LIBDUCKDB "" CACHE FILEPATH "libduckdb.so of DuckDB ${LAKEDEX_DUCKDB_VERSION}. By default npm downloads it")
if(NOT LAKEDEX_NATIVE)
  return()
endif()

set(libduckdb "${LAKEDEX_LIBDUCKDB}")
if(NOT libduckdb)
  # DuckDB's makers publish their library in this package.
  set(package "@duckdb/node-bindings-linux-x64@${LAKEDEX_LIBDUCKDB_RELEASE}")
  set(package_hash ${LAKEDEX_LIBDUCKDB_HASH})
  set(folder "${LAKEDEX_SOURCES_DIR}/libduckdb-${LAKEDEX_DUCKDB_VERSION}")
  set(libduckdb "${folder}/package/libduckdb.so")
  set(remedy "Pass -DLAKEDEX_LIBDUCKDB=PATH with the libduckdb.so of DuckDB ${LAKEDEX_DUCKDB_VERSION}.")
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    message(FATAL_ERROR "The build downloads DuckDB's library only for x86-64. ${remedy}")
  elseif(NOT EXISTS "${folder}/${package_hash}")
    file(MAKE_DIRECTORY "${folder}")
    execute_process(COMMAND npm pack --silent "${package}" WORKING_DIRECTORY "${folder}"
                    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "npm could not download ${package}. ${remedy}")
    endif()
    file(SHA256 "${folder}/${archive}" found_hash)
    if(NOT found_hash STREQUAL package_hash)
      message(FATAL_ERROR "${package} has another hash than expected. ${remedy}")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${folder}/${archive}" DESTINATION "${folder}")
    file(REMOVE "${folder}/${archive}")
    file(TOUCH "${folder}/${package_hash}")
  endif()
endif()

set(native "${CMAKE_BINARY_DIR}/native")
configure_file("${libduckdb}" "${native}/libduckdb.so" COPYONLY)
add_library(duckdb_library SHARED IMPORTED)
set_target_properties(duckdb_library PROPERTIES IMPORTED_LOCATION "${native}/libduckdb.so" IMPORTED_SONAME libduckdb.so)

# DuckDB's shell exports no symbols, so there the extension brings the library along.
link_extension(lakedex_native_extension native/lakedex.duckdb_extension duckdb_library "$ORIGIN")

file(GLOB capi_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/capi/*.cc")
add_library(lakedex_native SHARED ${capi_sources})
compile_by_folder(lakedex_native)
add_dependencies(lakedex_native lakedex_native_extension)
target_include_directories(lakedex_native PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_definitions(lakedex_native PRIVATE
  LAKEDEX_VERSION="${PROJECT_VERSION}" LAKEDEX_DUCKDB_VERSION="${LAKEDEX_DUCKDB_VERSION}")
target_link_libraries(lakedex_native PRIVATE
  "$<BUILD_INTERFACE:lakedex_core;duckdb_headers;duckdb_library;lakedex_warnings;${CMAKE_DL_LIBS}>")
# It is never unloaded, since the extension calls back into it. Lazy binding lets it refuse another libduckdb.so in words.
target_link_options(lakedex_native PRIVATE
  "LINKER:--no-undefined,--gc-sections,-z,nodelete,-z,lazy"
  "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/capi_exports.map")
set_target_properties(lakedex_native PROPERTIES
  OUTPUT_NAME lakedex EXPORT_NAME lakedex SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${native}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lakedex;$ORIGIN")
foreach(target lakedex_native lakedex_native_extension)
  # Unlike a RUNPATH, an RPATH goes before LD_LIBRARY_PATH, where the libduckdb.so of another version may be.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/lakedex")
install(TARGETS lakedex_native EXPORT lakedex LIBRARY COMPONENT native
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${PROJECT_SOURCE_DIR}/include/lakedex.h" TYPE INCLUDE COMPONENT native)
# In a folder of their own, so that they replace no other libduckdb.so.
install(FILES "${native}/lakedex.duckdb_extension" "${native}/libduckdb.so"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/lakedex" COMPONENT native)
install(EXPORT lakedex NAMESPACE lakedex:: FILE lakedexConfig.cmake DESTINATION "${package_folder}" COMPONENT native)
write_basic_package_version_file(lakedexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_BINARY_DIR}/lakedexConfigVersion.cmake" DESTINATION "${package_folder}" COMPONENT native)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICE" TYPE DOC COMPONENT native)
foreach(license IN LISTS LAKEDEX_BUNDLED_LICENSES)
  string(REGEX MATCH "^([^=]+)=(.*)$" _ "${license}")
  install(FILES "${CMAKE_MATCH_2}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses" RENAME "${CMAKE_MATCH_1}.txt"
          COMPONENT native)
endforeach()
# libduckdb.so holds all the code that DuckDB bundles.
cmake_path(GET bundled PARENT_PATH duckdb_tree)
file(GLOB_RECURSE licenses_in_duckdb RELATIVE "${duckdb_tree}"
     "${bundled}/LICENSE" "${duckdb_tree}/src/LICENSE" "${duckdb_tree}/extension/icu/LICENSE")
foreach(license IN LISTS licenses_in_duckdb)
  string(REGEX REPLACE "(/algorithm)?/LICENSE$" "" library "${license}")
  cmake_path(GET library FILENAME library)
  install(FILES "${duckdb_tree}/${license}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses/libduckdb"
          RENAME "${library}.txt" COMPONENT native)
endforeach()
