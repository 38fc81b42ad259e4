# Apart from kindred_node, so that protocol code and the simulator need neither sockets nor protobuf.
find_package(Boost 1.81 REQUIRED COMPONENTS url)

kindred_library(. kindred_real kindred_riak kindred_tls Boost::url)
target_compile_definitions(kindred_api PRIVATE KINDRED_VERSION="${PROJECT_VERSION}")
