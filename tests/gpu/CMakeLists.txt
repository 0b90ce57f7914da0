file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpu_test ${sources} ../random/differential.cpp)
target_link_libraries(gpu_test PRIVATE rewarp_backend_catalog rewarp_backend_portable rewarp_conformance rewarp_interpreter
                                       rewarp_transform rewarp_random_kernels GTest::gmock GTest::gtest_main)
target_include_directories(gpu_test PRIVATE ../unit/api)
set_target_properties(gpu_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME gpu_lowering COMMAND gpu_test --gtest_filter=PortableLowering.*)

# A process for each driver. Whatever Vulkan's validation layer says fails the test.
set(environment REWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl)
foreach(backend opencl ptx vulkan webgpu)
  add_test(NAME gpu_${backend} COMMAND gpu_test --gtest_filter=*/${backend}*)
  set_tests_properties(gpu_${backend} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(gpu_vulkan PROPERTIES ENVIRONMENT "${environment};VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"
  FAIL_REGULAR_EXPRESSION "Validation (Error|Warning|Performance)")
