# The DuckDB extension. It is compiled once for each version of DuckDB, and linked for each kind of host.

option(LAKEDEX_DUCKDB_2 "Build the Python package's extension for DuckDB 2 too" ${for_python})

file(GLOB_RECURSE extension_sources CONFIGURE_DEPENDS src/duckdb/*.cc)

function(compile_extension target headers version)
  add_library(${target} OBJECT ${extension_sources})
  compile_by_folder(${target})
  target_link_libraries(${target} PUBLIC lakedex_core PRIVATE ${headers} lakedex_warnings)
  target_precompile_headers(${target} PRIVATE src/duckdb/compat/headers.h)
  set_target_properties(${target} PROPERTIES DUCKDB_VERSION ${version})
endfunction()

# Makes `file` in the build folder. It takes DuckDB's symbols from the library `host`, which it looks for in `rpath`.
# `OBJECTS` names another target than lakedex_duckdb to link.
function(link_extension target file host rpath)
  cmake_parse_arguments(PARSE_ARGV 4 given "" OBJECTS "")
  if(NOT given_OBJECTS)
    set(given_OBJECTS lakedex_duckdb)
  endif()
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE ${given_OBJECTS} ${host})
  target_link_options(${target} PRIVATE
    "LINKER:--no-as-needed,--gc-sections,--version-script=${CMAKE_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${rpath}")
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${Python_EXECUTABLE}" "${CMAKE_SOURCE_DIR}/tools/append_footer.py" $<TARGET_FILE:${target}> "${file}"
            --duckdb-version $<TARGET_PROPERTY:${given_OBJECTS},DUCKDB_VERSION> --version ${PROJECT_VERSION})
endfunction()

# In Python the host is DuckDB's module, beside the lakedex package. An empty library with that module's name makes the
# linker record the dependency, so the build does not need the module itself.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'), end='')"
  OUTPUT_VARIABLE module_suffix COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(duckdb_module SHARED "${CMAKE_BINARY_DIR}/empty.c")
set_target_properties(duckdb_module PROPERTIES PREFIX "" OUTPUT_NAME _duckdb SUFFIX "${module_suffix}")

compile_extension(lakedex_duckdb duckdb_headers ${LAKEDEX_DUCKDB_VERSION})
link_extension(lakedex_extension lakedex.duckdb_extension duckdb_module "$ORIGIN/..")
install(FILES "${CMAKE_BINARY_DIR}/lakedex.duckdb_extension" DESTINATION lakedex COMPONENT python)

file(CONFIGURE OUTPUT extensions.json CONTENT [[{
  "${LAKEDEX_DUCKDB_VERSION}": "lakedex.duckdb_extension",
  "${LAKEDEX_DUCKDB_2_VERSION}": "lakedex.v2.duckdb_extension"
}
]])
install(FILES "${CMAKE_BINARY_DIR}/extensions.json" DESTINATION lakedex COMPONENT python)

if(NOT LAKEDEX_DUCKDB_2)
  add_custom_target(lakedex_extension_2)
else()
  download_duckdb(1)
  set(duckdb_2 "${LAKEDEX_SOURCES_DIR}/duckdb-${LAKEDEX_DUCKDB_2_VERSION}/external/duckdb")
  add_duckdb_headers(duckdb_2_headers "${duckdb_2}" 2)

  compile_extension(lakedex_duckdb_2 duckdb_2_headers ${LAKEDEX_DUCKDB_2_VERSION})
  # What it deprecates is often the only form that both versions have.
  target_compile_options(lakedex_duckdb_2 PRIVATE -Wno-deprecated-declarations)
  link_extension(lakedex_extension_2 lakedex.v2.duckdb_extension duckdb_module "$ORIGIN/.." OBJECTS lakedex_duckdb_2)
  install(FILES "${CMAKE_BINARY_DIR}/lakedex.v2.duckdb_extension" DESTINATION lakedex COMPONENT python)
endif()
