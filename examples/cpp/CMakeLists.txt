cmake_minimum_required(VERSION 3.18)
project(play LANGUAGES CXX)

add_subdirectory(../../client/cpp haversack)
add_executable(play connect.cc play.cc)
target_link_libraries(play PRIVATE haversack::grpc)
