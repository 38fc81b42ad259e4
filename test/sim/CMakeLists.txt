file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cc$")

# An object library, so that its pthread_cond_wait() is always linked.
add_library(simulator OBJECT EXCLUDE_FROM_ALL ${sources})
kindred_defaults(simulator)
target_link_libraries(simulator PUBLIC kindred_delivery kindred_mdc_repl PkgConfig::xxhash)

add_executable(kindred_sim EXCLUDE_FROM_ALL main.cc)
kindred_defaults(kindred_sim)
target_link_libraries(kindred_sim PRIVATE simulator)
