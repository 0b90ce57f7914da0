rewarp_component(PRIVATE rewarp_backend_cpu)
target_include_directories(rewarp_library SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/headers/cuda)

# rewarp_cuda_library(name)
#
# Makes the component src/NAME into librewarp_NAME.so, which exports only what its public header declares. It is never
# unloaded, because its workers and its queued work outlive any call.
function(rewarp_cuda_library name)
  add_library(${name} SHARED $<TARGET_OBJECTS:rewarp_${name}>)
  # The runtime has no soname, so linking its target would record a path in the build tree. It follows all that
  # use it, for linkers that default to --as-needed.
  target_link_libraries(${name} PRIVATE rewarp_${name} rewarp_library -lrewarp_cudart)
  target_link_directories(${name} PRIVATE $<TARGET_FILE_DIR:cudart>)
  add_dependencies(${name} cudart)
  # The version keeps a caller from binding to NVIDIA's library, which a CUDA build of PyTorch loads for all to see.
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "REWARP { global: ${name}*; };\n")
  target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
    LINKER:--exclude-libs=ALL LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME rewarp_${name})
  rewarp_place(${name} lib)
endfunction()
