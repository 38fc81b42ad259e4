# What every Kindred target has in common.

option(KINDRED_WERROR "Treat compiler warnings as errors" OFF)
option(KINDRED_BY_FOLDER "Compile each folder's files as one" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Most of the time that a file takes goes on headers, so each folder's files are compiled as one. Names that are
# private to a file must therefore differ within its folder.
function(kindred_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC then takes each file for a header, and objects to its private types.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(kindred_defaults target)
  if(KINDRED_BY_FOLDER)
    kindred_compile_by_folder(${target})
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${KINDRED_WERROR}>:-Werror>)
  # GCC 12 reports these inside std::string and std::variant when it optimises correct code.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
endfunction()

# Makes kindred_<name> from the sources in and below `folder`, linked to the remaining arguments. A
# folder below that has a CMakeLists.txt of its own is left to that.
function(kindred_library folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  string(REGEX REPLACE "/$" "" folder ${folder})
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  file(GLOB_RECURSE lists ${folder}/CMakeLists.txt)
  list(REMOVE_ITEM lists ${folder}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH apart)
    file(GLOB_RECURSE theirs ${apart}/*.cc)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  add_library(kindred_${name} STATIC ${sources})
  kindred_defaults(kindred_${name})
  target_link_libraries(kindred_${name} PUBLIC ${ARGN})
endfunction()
