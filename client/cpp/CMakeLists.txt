# haversack::client needs only protobuf. haversack::grpc adds the transport that is shipped.
cmake_minimum_required(VERSION 3.18)
project(haversack LANGUAGES CXX)

option(HAVERSACK_GRPC "Build the gRPC transport" ON)
set(HAVERSACK_PROTOS "${CMAKE_CURRENT_SOURCE_DIR}/../../protos" CACHE PATH "The folder that holds haversack/v1")

find_package(Threads REQUIRED)
# Recent releases of protobuf bring a package file of their own, and need it for their dependencies.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${HAVERSACK_PROTOS}" "${HAVERSACK_PROTOS}/haversack/v1/*.proto")
list(TRANSFORM protos REPLACE "(.+)[.]proto" "${generated}/\\1.pb.cc" OUTPUT_VARIABLE messages)
list(TRANSFORM protos PREPEND "${HAVERSACK_PROTOS}/")
add_custom_command(
  OUTPUT ${messages}
  COMMAND protobuf::protoc "--proto_path=${HAVERSACK_PROTOS}" "--cpp_out=${generated}" ${protos}
  DEPENDS ${protos}
  VERBATIM)

add_library(haversack_messages STATIC ${messages})
target_compile_features(haversack_messages PUBLIC cxx_std_20)
target_include_directories(haversack_messages SYSTEM PUBLIC "${generated}")
target_link_libraries(haversack_messages PUBLIC protobuf::libprotobuf)

add_library(haversack_client STATIC src/caller.cc src/error.cc src/mirror.cc src/view.cc)
add_library(haversack::client ALIAS haversack_client)
target_include_directories(haversack_client PUBLIC include)
target_link_libraries(haversack_client PUBLIC haversack_messages Threads::Threads)

if(HAVERSACK_GRPC)
  find_package(gRPC CONFIG REQUIRED)
  add_library(haversack_grpc STATIC src/grpc_transport.cc)
  add_library(haversack::grpc ALIAS haversack_grpc)
  target_link_libraries(haversack_grpc PUBLIC haversack_client PRIVATE gRPC::grpc++)
endif()
