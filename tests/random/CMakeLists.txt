add_library(rewarp_random_kernels STATIC control_flow.cpp expressions.cpp idioms.cpp meetings.cpp memory.cpp
                                         random_kernel.cpp waiting.cpp)
target_include_directories(rewarp_random_kernels PUBLIC .)
target_link_libraries(rewarp_random_kernels PUBLIC rewarp_runtime)
target_compile_options(rewarp_random_kernels PUBLIC -O0)

add_executable(random_test cpu_test.cpp differential.cpp optimizer_test.cpp)
target_link_libraries(random_test PRIVATE rewarp_random_kernels rewarp_backend_cpu rewarp_backend_cpu_lower
                                          rewarp_interpreter rewarp_transform GTest::gtest_main)
set_target_properties(random_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME random COMMAND random_test)
