# A project apart from Kindred's, which uses the installed library or, given KINDRED_URL, fetches it.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(KINDRED_URL)
  include(FetchContent)
  FetchContent_Declare(Kindred GIT_REPOSITORY ${KINDRED_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Kindred)
else()
  find_package(Kindred 0.1 REQUIRED)
endif()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE Kindred::client)
