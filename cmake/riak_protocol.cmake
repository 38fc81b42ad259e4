# Riak's protocol, for the server and the client library. It needs no Boost.
kindred_library(proto/riak kindred_crdt protobuf::libprotobuf-lite)
target_include_directories(kindred_proto_riak SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS proto/riak/*.proto)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  set(stem ${PROJECT_BINARY_DIR}/generated/proto/riak/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}/generated ${schema}
    DEPENDS ${schema})
  target_sources(kindred_proto_riak PRIVATE ${stem}.pb.cc ${stem}.pb.h)
endforeach()
