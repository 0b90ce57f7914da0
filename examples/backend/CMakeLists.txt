cmake_minimum_required(VERSION 3.25)
project(backend CXX)

find_package(rewarp 0.1 REQUIRED)

add_executable(backend main.cpp toy.cpp)
target_link_libraries(backend PRIVATE rewarp::rewarp)
