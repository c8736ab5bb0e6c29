# tests/system/languages/test_cpp.py adds this to the example's project, and runs the programs.
set(example "${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/cpp")

add_executable(play_by_door door_transport.cc "${example}/play.cc")
target_include_directories(play_by_door PRIVATE "${example}")
target_link_libraries(play_by_door PRIVATE haversack::client)

add_executable(cases cases.cc "${example}/connect.cc")
target_include_directories(cases PRIVATE "${example}")
target_link_libraries(cases PRIVATE haversack::grpc)
