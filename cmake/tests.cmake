# The core's unit tests and fuzz targets.

function(compile_as_tests target level)
  compile_by_folder(${target})
  target_compile_options(${target} PRIVATE ${level})
  target_include_directories(${target} PUBLIC tests/unit)
  target_link_libraries(${target} PUBLIC lakedex_core catch_headers lakedex_warnings)
endfunction()

if(LAKEDEX_SANITIZE)
  string(REGEX MATCH "fuzzer" fuzzing "${LAKEDEX_SANITIZE}")
  string(REPLACE "fuzzer" "fuzzer-no-link" compiled "${LAKEDEX_SANITIZE}")
  target_compile_options(lakedex_core PUBLIC -O1 -g1 -fsanitize=${compiled} -fno-sanitize-recover=all)
  target_compile_definitions(lakedex_core PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(lakedex_core PUBLIC -fsanitize=${compiled})
  # The libraries' own undefined behaviour is not ours to mend, but their accesses to our buffers are.
  string(REGEX MATCH "address|thread" memory "${LAKEDEX_SANITIZE}")
  foreach(library lakedex_third_party lakedex_codecs)
    target_compile_options(${library} PRIVATE -O1 $<$<BOOL:${memory}>:-fsanitize=${memory}>)
  endforeach()
  if(fuzzing)
    # A deletion vector is nearly all CRoaring's format, so its branches guide the fuzzer too.
    set_source_files_properties("${roaring}/roaring.c" PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  endif()
endif()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS tests/unit/*.cc)
add_executable(lakedex_tests ${unit_sources})
compile_as_tests(lakedex_tests -O0)
target_link_libraries(lakedex_tests PRIVATE lakedex_text)
set_source_files_properties(tests/unit/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB target_sources CONFIGURE_DEPENDS tests/fuzz/targets/*.cc)
add_library(lakedex_targets OBJECT ${target_sources} tests/unit/support/memory_store.cc)
compile_as_tests(lakedex_targets $<IF:$<BOOL:${fuzzing}>,-O1,-O0>)

add_executable(lakedex_replay tests/fuzz/replay.cc)
target_link_libraries(lakedex_replay PRIVATE lakedex_targets)

if(fuzzing)
  add_executable(lakedex_fuzz tests/fuzz/libfuzzer.cc)
  target_link_libraries(lakedex_fuzz PRIVATE lakedex_targets -fsanitize=fuzzer)
endif()
