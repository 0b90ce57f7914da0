# In order of dependency: a folder uses only those above it.
add_subdirectory(support)
add_subdirectory(ir)
add_subdirectory(analysis)
add_subdirectory(transform)
add_subdirectory(runtime)
add_subdirectory(port/spec)
add_subdirectory(backend/cpu)
add_subdirectory(compiler)
