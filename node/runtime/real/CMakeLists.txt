# Apart from kindred_node, so that protocol code and the simulator need neither ZeroMQ nor spdlog.
find_package(spdlog REQUIRED)
pkg_check_modules(zeromq REQUIRED IMPORTED_TARGET libzmq)

kindred_library(. kindred_node PkgConfig::zeromq spdlog::spdlog)
