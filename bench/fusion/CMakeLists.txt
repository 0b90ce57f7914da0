add_executable(bench_fusion main.cpp)
target_link_libraries(bench_fusion PRIVATE rewarp::rewarp)
set_target_properties(bench_fusion PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench OUTPUT_NAME fusion_chain)
