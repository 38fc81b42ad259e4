# Apart from kindred_node, so that protocol code and the simulator need neither sockets nor protobuf.
find_package(Boost 1.81 REQUIRED COMPONENTS url)

kindred_library(. kindred_real kindred_riak kindred_tls Boost::url)
target_compile_definitions(kindred_api PRIVATE KINDRED_VERSION="${PROJECT_VERSION}")

pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
target_link_libraries(kindred_api PUBLIC PkgConfig::prometheus)

# The dashboard's files go into the program as they are. The scripts are joined in this order.
function(read_dashboard_files variable)
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS monitor/dashboard/${name})
    file(READ monitor/dashboard/${name} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()
read_dashboard_files(page page.html)
read_dashboard_files(style style.css)
read_dashboard_files(script elements.js ring.js charts.js panels.js inspector.js main.js)
configure_file(monitor/dashboard/files.cc.in dashboard_files.cc @ONLY)
target_sources(kindred_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.cc)
