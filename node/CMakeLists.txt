find_package(leveldb REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.81 REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

kindred_library(. kindred_proto leveldb::leveldb fmt::fmt Boost::headers Threads::Threads PkgConfig::re2)
add_subdirectory(api)
add_subdirectory(runtime/real)
