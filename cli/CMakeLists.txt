find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cc)
add_library(kindred_cli STATIC ${sources})
kindred_defaults(kindred_cli)
target_link_libraries(kindred_cli PUBLIC kindred_mdc_repl kindred_api kindred_real kindred_client CLI11::CLI11 tomlplusplus::tomlplusplus)
set_source_files_properties(command_line.cc PROPERTIES COMPILE_DEFINITIONS KINDRED_VERSION="${PROJECT_VERSION}")

add_executable(kindred main.cc)
kindred_defaults(kindred)
target_link_libraries(kindred PRIVATE kindred_cli)

# A sanitizer brings an allocator of its own.
if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES -fsanitize)
  pkg_check_modules(jemalloc REQUIRED jemalloc)
  target_link_options(kindred PRIVATE LINKER:--push-state,--no-as-needed,${jemalloc_LINK_LIBRARIES},--pop-state)
endif()
