# The server and the command line: one library for each folder of docs/architecture.md, each after those that it uses.

find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(leveldb REQUIRED)
find_package(Snappy REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libzmq)

kindred_library(proto kindred_crdt kindred_ring PkgConfig::sodium Boost::headers)

kindred_library(node/runtime kindred_base fmt::fmt)
kindred_library(node/view kindred_node_runtime kindred_proto)
kindred_library(node/db kindred_node_runtime kindred_proto leveldb::leveldb)
kindred_library(node/peer kindred_node_view)
kindred_library(node/store kindred_node_db kindred_node_view)
kindred_library(node/replica kindred_node_store kindred_node_peer)
kindred_library(node/coordinator kindred_node_replica)
kindred_library(node/scan kindred_node_coordinator)
kindred_library(node/repair kindred_node_replica)
kindred_library(node/cluster kindred_node_db kindred_node_peer)
kindred_library(node/monitor kindred_node_coordinator kindred_chat)
kindred_library(node/admin kindred_node_cluster kindred_node_repair)
kindred_library(node/service kindred_node_scan kindred_node_cluster kindred_node_monitor PkgConfig::re2)
kindred_library(node kindred_node_service kindred_node_admin)

kindred_library(host kindred_node_runtime leveldb::leveldb PkgConfig::sodium PkgConfig::zeromq spdlog::spdlog)
kindred_library(api/http_client kindred_base fmt::fmt Boost::url PkgConfig::curl)
kindred_library(api kindred_node kindred_proto_riak kindred_tls Boost::url PkgConfig::prometheus)
include(cmake/dashboard.cmake)

# The routes are libraries of their own, so that the simulator needs neither sockets nor protobuf.
kindred_library(delivery/http kindred_delivery kindred_api kindred_api_http_client)
kindred_library(delivery kindred_node)
kindred_library(mdc_repl/http kindred_mdc_repl kindred_api)
kindred_library(mdc_repl kindred_node Snappy::snappy)

kindred_library(server kindred_host kindred_delivery_http kindred_mdc_repl_http)
kindred_library(tools kindred_client kindred_proto fmt::fmt)
kindred_library(cli kindred_server kindred_tools CLI11::CLI11 tomlplusplus::tomlplusplus)
foreach(target kindred_api kindred_delivery_http kindred_cli)
  target_compile_definitions(${target} PRIVATE KINDRED_VERSION="${PROJECT_VERSION}")
endforeach()

add_executable(kindred cli/main.cc)
kindred_defaults(kindred)
target_link_libraries(kindred PRIVATE kindred_cli)

# A sanitizer brings an allocator of its own.
if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES -fsanitize)
  pkg_check_modules(jemalloc REQUIRED jemalloc)
  target_link_options(kindred PRIVATE LINKER:--push-state,--no-as-needed,${jemalloc_LINK_LIBRARIES},--pop-state)
endif()
