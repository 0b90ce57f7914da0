cmake_minimum_required(VERSION 3.25)
project(sum CUDA)

add_executable(sum_test sum_test.cu)

enable_testing()
add_test(NAME sum COMMAND sum_test)
