add_executable(bench_fusion main.cpp)
target_link_libraries(bench_fusion PRIVATE rewarp::rewarp)
