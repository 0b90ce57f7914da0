rewarp_component(PUBLIC rewarp_backend_catalog)
target_sources(rewarp_shared PRIVATE $<TARGET_OBJECTS:rewarp_operations>)

# The kernels are CUDA, which the compiler just built turns into a binary Program for state.cpp to embed.
set(binary ${CMAKE_CURRENT_BINARY_DIR}/library.rwp)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
add_custom_command(OUTPUT ${binary}
  COMMAND ${CMAKE_COMMAND} -E env REWARP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    $<TARGET_FILE:rewarp-compile> cuda library.cu --binary -o ${binary}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/kernels
  DEPENDS rewarp-compile ${kernels}
  VERBATIM)
set_source_files_properties(state.cpp PROPERTIES
  OBJECT_DEPENDS ${binary} COMPILE_DEFINITIONS REWARP_KERNELS_FILE="${binary}")
