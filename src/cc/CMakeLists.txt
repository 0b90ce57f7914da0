rewarp_component(PUBLIC rewarp_support PRIVATE rewarp_runtime)

add_executable(rewarp-nvcc main.cpp)
target_link_libraries(rewarp-nvcc PRIVATE rewarp_cc)
rewarp_place(rewarp-nvcc bin)
install(PROGRAMS $<TARGET_FILE:rewarp-nvcc> DESTINATION ${destination_toolkit}/bin RENAME nvcc)
