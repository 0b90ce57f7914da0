cmake_minimum_required(VERSION 3.25)
project(toolkit LANGUAGES CXX)
find_package(CUDAToolkit 12 REQUIRED)

add_executable(program main.cpp)
target_link_libraries(program PRIVATE CUDA::cudart_static CUDA::cuda_driver)
