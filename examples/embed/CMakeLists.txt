cmake_minimum_required(VERSION 3.25)
project(embed CXX)

find_package(rewarp 0.1 REQUIRED)

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE rewarp::rewarp)
