rewarp_component(PUBLIC rewarp_ir PRIVATE rewarp_backend_simt rewarp_transform)

# The functions are CUDA, which the compiler just built turns into a binary Program for each target, for functions.cpp to
# embed. rewarp-compile therefore cannot link this component.
file(GLOB library CONFIGURE_DEPENDS library/*.cu library/*.cuh)
set(names unfused fused)
set(values false true)
set(binaries)
foreach(name value IN ZIP_LISTS names values)
  set(binary ${CMAKE_CURRENT_BINARY_DIR}/${name}.rwp)
  add_custom_command(OUTPUT ${binary}
    COMMAND ${CMAKE_COMMAND} -E env REWARP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
      $<TARGET_FILE:rewarp-compile> cuda library.cu -DHAS_FMA=${value} --binary -o ${binary}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/library
    DEPENDS rewarp-compile ${library} ${PROJECT_SOURCE_DIR}/headers/cuda/detail/bits.h
    VERBATIM)
  list(APPEND binaries ${binary})
endforeach()
set_source_files_properties(functions.cpp PROPERTIES
  OBJECT_DEPENDS "${binaries}" COMPILE_DEFINITIONS REWARP_MATHS_DIR="${CMAKE_CURRENT_BINARY_DIR}")
