# bench/checks.py builds this when it needs it.
add_executable(bench_checks EXCLUDE_FROM_ALL checks.cpp)
target_link_libraries(bench_checks PRIVATE rewarp_port_call rewarp_backend_cpu)
