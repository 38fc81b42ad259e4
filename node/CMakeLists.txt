find_package(leveldb REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost 1.81 REQUIRED)

kindred_library(. kindred_proto leveldb::leveldb fmt::fmt Boost::headers Threads::Threads)
add_subdirectory(runtime/real)
