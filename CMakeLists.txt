cmake_minimum_required(VERSION 3.25)
project(Kindred VERSION 0.1.0 LANGUAGES CXX)

option(KINDRED_SERVER "Build the server and command line, not only the client library" ${PROJECT_IS_TOP_LEVEL})
option(KINDRED_TESTS "Offer the test programs as targets" ${KINDRED_SERVER})

include(cmake/library.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Protobuf REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

kindred_library(base)
kindred_library(crdt kindred_base ZLIB::ZLIB PkgConfig::xxhash)
kindred_library(ring kindred_base PkgConfig::xxhash)
add_subdirectory(proto)

if(KINDRED_SERVER)
  add_subdirectory(node)
endif()
if(KINDRED_TESTS)
  add_subdirectory(test)
endif()
