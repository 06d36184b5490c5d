# Reads DuckDB's versions and hashes from pyproject.toml.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/pyproject.toml")
file(READ "${PROJECT_SOURCE_DIR}/pyproject.toml" pyproject)
string(REGEX MATCHALL "duckdb==[0-9.]+" duckdb_pins "${pyproject}")
string(REGEX MATCHALL "sha256:[0-9a-f]+" duckdb_hashes "${pyproject}")
string(REPLACE "duckdb==" "" duckdb_versions "${duckdb_pins}")
list(GET duckdb_versions 0 LAKEDEX_DUCKDB_VERSION)
list(GET duckdb_versions 1 LAKEDEX_DUCKDB_2_VERSION)

string(REGEX MATCH "libduckdb = \\[\"([^\"]+)\", \"sha256:([0-9a-f]+)" _ "${pyproject}")
set(LAKEDEX_LIBDUCKDB_RELEASE "${LAKEDEX_DUCKDB_VERSION}-${CMAKE_MATCH_1}")
set(LAKEDEX_LIBDUCKDB_HASH "${CMAKE_MATCH_2}")
