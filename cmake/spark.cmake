# The target lakedex_spark: a jar for each Spark version, with the core inside. Without a JDK and Maven it is empty.

set(LAKEDEX_SPARK "4.1;4.0;3.5" CACHE STRING "The Spark versions to build jars for, or OFF")
add_custom_target(lakedex_spark)
if(NOT LAKEDEX_SPARK)
  return()
endif()

find_program(LAKEDEX_MAVEN mvn)
find_program(LAKEDEX_JAR jar HINTS "$ENV{JAVA_HOME}/bin")
if(LAKEDEX_JAR)
  file(REAL_PATH "${LAKEDEX_JAR}" jar_tool)
  cmake_path(GET jar_tool PARENT_PATH jdk_programs)
  find_path(LAKEDEX_JNI_HEADERS jni.h PATHS "${jdk_programs}/../include" NO_DEFAULT_PATH)
endif()
if(NOT LAKEDEX_MAVEN OR NOT LAKEDEX_JNI_HEADERS)
  message(STATUS "No JDK or no Maven: lakedex is built without its Spark jars")
  return()
endif()

file(GLOB jni_sources CONFIGURE_DEPENDS src/jni/*.cc)
add_library(lakedex_jni MODULE ${jni_sources})
compile_by_folder(lakedex_jni)
target_include_directories(lakedex_jni SYSTEM PRIVATE "${LAKEDEX_JNI_HEADERS}" "${LAKEDEX_JNI_HEADERS}/linux")
target_link_libraries(lakedex_jni PRIVATE lakedex_core lakedex_warnings)
# A cluster's machines may have an older C++ library than this one.
target_link_options(lakedex_jni PRIVATE -s -static-libstdc++ -static-libgcc
  "LINKER:--no-undefined,--gc-sections,--version-script=${CMAKE_CURRENT_LIST_DIR}/jni_exports.map")
set(spark_build "${CMAKE_BINARY_DIR}/spark")
set_target_properties(lakedex_jni PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${spark_build}/native/lakedex/Linux-${CMAKE_SYSTEM_PROCESSOR}")

file(GLOB_RECURSE scala_sources CONFIGURE_DEPENDS spark/src/main/*)
foreach(line IN LISTS LAKEDEX_SPARK)
  set(jar "${spark_build}/lakedex-spark-${line}.jar")
  set(step "${CMAKE_COMMAND}" -Dline=${line} "-Dbuild=${spark_build}" -Dstrict=${LAKEDEX_WERROR})
  # Two steps, so that a change of the core compiles no Scala. One Maven at a time uses the local repository.
  add_custom_command(OUTPUT "${spark_build}/${line}/lakedex-spark-${line}.jar" VERBATIM USES_TERMINAL
    COMMENT "Compiling lakedex for Spark ${line}"
    COMMAND ${step} "-Dmaven=${LAKEDEX_MAVEN}" -Dversion=${PROJECT_VERSION} -P "${CMAKE_CURRENT_LIST_DIR}/spark_jar.cmake"
    DEPENDS ${scala_sources} spark/pom.xml)
  add_custom_command(OUTPUT "${jar}" VERBATIM
    COMMAND ${step} "-Djar_tool=${LAKEDEX_JAR}" -P "${CMAKE_CURRENT_LIST_DIR}/spark_jar.cmake"
    DEPENDS "${spark_build}/${line}/lakedex-spark-${line}.jar" lakedex_jni)
  target_sources(lakedex_spark PRIVATE "${jar}")
  install(FILES "${jar}" DESTINATION lakedex/jars COMPONENT python OPTIONAL)
endforeach()
