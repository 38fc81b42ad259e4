# What find_package(Kindred) reads. It gives the target Kindred::client.
include(${CMAKE_CURRENT_LIST_DIR}/client_dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/KindredTargets.cmake)
