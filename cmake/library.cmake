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

# Makes a library of the sources in and below `folder`, linked to the remaining arguments. node/store gives
# kindred_node_store. A folder below that is a library already is left to that.
function(kindred_library folder)
  string(REPLACE / _ name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  get_property(taken GLOBAL PROPERTY KINDRED_SOURCES)
  list(REMOVE_ITEM sources ${taken} ${PROJECT_SOURCE_DIR}/cli/main.cc)
  set_property(GLOBAL APPEND PROPERTY KINDRED_SOURCES ${sources})
  add_library(kindred_${name} STATIC ${sources})
  kindred_defaults(kindred_${name})
  target_link_libraries(kindred_${name} PUBLIC ${ARGN})
endfunction()
