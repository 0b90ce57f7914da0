add_executable(gpu_race bundle.cpp main.cpp race.cpp)
target_link_libraries(gpu_race PRIVATE rewarp_backend_ptx rewarp_port_verify)
