add_executable(example_invite EXCLUDE_FROM_ALL invite.cc)
add_executable(example_chat_backend EXCLUDE_FROM_ALL chat_backend/main.cc chat_backend/backend.cc
                                                     chat_backend/checker.cc chat_backend/players.cc)

foreach(example example_invite example_chat_backend)
  kindred_defaults(${example})
  target_link_libraries(${example} PRIVATE kindred_client)
  add_dependencies(tests ${example})
endforeach()
