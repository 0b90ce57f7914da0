cmake_minimum_required(VERSION 3.25)
project(separable LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)

add_library(counter STATIC counter.cu)
add_executable(program main.cu report.cpp)
target_link_libraries(program PRIVATE counter)
target_include_directories(program PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
