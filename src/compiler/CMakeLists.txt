file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rewarp-compile ${sources})
target_link_libraries(rewarp-compile PRIVATE rewarp_backend_cpu_codegen rewarp_backend_ptx_codegen rewarp_frontend_object rewarp_llvm)
rewarp_place(rewarp-compile libexec/rewarp)
