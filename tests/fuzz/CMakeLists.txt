file(GLOB targets CONFIGURE_DEPENDS *_targets.cpp)
add_library(rewarp_fuzz_targets STATIC mutate.cpp target.cpp ${targets})
target_link_libraries(rewarp_fuzz_targets PUBLIC rewarp_ir PRIVATE rewarp_frontend_cuda rewarp_frontend_ptx rewarp_llvm
  rewarp_machine_capture rewarp_port_operators rewarp_port_planner rewarp_port_profile rewarp_transform)
target_compile_definitions(rewarp_fuzz_targets PRIVATE REWARP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(rewarp_fuzz_targets PUBLIC -O0)

add_executable(fuzz_test findings_test.cpp seeded_test.cpp)
target_link_libraries(fuzz_test PRIVATE rewarp_fuzz_targets GTest::gmock GTest::gtest_main)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME fuzz COMMAND fuzz_test)

if(REWARP_SANITIZER STREQUAL address)
  add_executable(fuzzer guided.cpp)
  target_link_libraries(fuzzer PRIVATE rewarp_fuzz_targets -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
