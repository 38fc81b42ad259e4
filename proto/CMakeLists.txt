kindred_library(. kindred_crdt kindred_ring)
