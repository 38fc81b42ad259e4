find_package(Snappy REQUIRED)

kindred_library(. kindred_node Snappy::snappy)
