# kindred_proto: Kindred's own formats, for the server only.
if(KINDRED_SERVER)
  pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(kindred_proto STATIC ${sources})
  kindred_defaults(kindred_proto)
  target_link_libraries(kindred_proto PUBLIC kindred_crdt kindred_ring PkgConfig::sodium)
endif()

# kindred_riak: Riak's protocol, for the server and the client library. It needs no Boost.
kindred_library(riak kindred_crdt protobuf::libprotobuf-lite)
target_include_directories(kindred_riak SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS riak/*.proto)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  set(stem ${PROJECT_BINARY_DIR}/generated/proto/riak/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}/generated ${schema}
    DEPENDS ${schema})
  target_sources(kindred_riak PRIVATE ${stem}.pb.cc ${stem}.pb.h)
endforeach()
