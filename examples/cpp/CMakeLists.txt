cmake_minimum_required(VERSION 3.16)
project(lakedex_example CXX)

find_package(lakedex 0.1 REQUIRED)

add_executable(lookup lookup.cc)
target_compile_features(lookup PRIVATE cxx_std_17)
target_link_libraries(lookup PRIVATE lakedex::lakedex)
