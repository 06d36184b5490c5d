# The DuckDB extension. It is compiled once, and linked for each kind of host.

file(GLOB_RECURSE extension_sources CONFIGURE_DEPENDS src/duckdb/*.cc)
add_library(lakedex_duckdb OBJECT ${extension_sources})
compile_by_folder(lakedex_duckdb)
target_link_libraries(lakedex_duckdb PUBLIC lakedex_core PRIVATE duckdb_headers lakedex_warnings)
target_precompile_headers(lakedex_duckdb PRIVATE src/duckdb/api.h)

# Makes `file` in the build folder. It takes DuckDB's symbols from the library `host`, which it looks for in `rpath`.
function(link_extension target file host rpath)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE lakedex_duckdb ${host})
  target_link_options(${target} PRIVATE
    "LINKER:--no-as-needed,--gc-sections,--version-script=${CMAKE_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${rpath}")
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${Python_EXECUTABLE}" "${CMAKE_SOURCE_DIR}/tools/append_footer.py" $<TARGET_FILE:${target}> "${file}"
            --duckdb-version ${LAKEDEX_DUCKDB_VERSION} --version ${PROJECT_VERSION})
endfunction()

# In Python the host is DuckDB's module, beside the lakedex package. An empty library with that module's name makes the
# linker record the dependency, so the build does not need the module itself.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'), end='')"
  OUTPUT_VARIABLE module_suffix COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(duckdb_module SHARED "${CMAKE_BINARY_DIR}/empty.c")
set_target_properties(duckdb_module PROPERTIES PREFIX "" OUTPUT_NAME _duckdb SUFFIX "${module_suffix}")

link_extension(lakedex_extension lakedex.duckdb_extension duckdb_module "$ORIGIN/..")
install(FILES "${CMAKE_BINARY_DIR}/lakedex.duckdb_extension" DESTINATION lakedex COMPONENT python)
