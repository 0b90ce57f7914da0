rewarp_component(PUBLIC rewarp_runtime PRIVATE rewarp_analysis rewarp_backend_cpu rewarp_backend_catalog rewarp_interpreter
  rewarp_port_capture)
target_include_directories(rewarp_cudart SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/headers/cuda)

add_library(cudart SHARED main.cpp)
target_link_libraries(cudart PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,rewarp_cudart>)
target_link_options(cudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--no-undefined LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit)
set_target_properties(cudart PROPERTIES OUTPUT_NAME rewarp_cudart LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
rewarp_place(cudart lib)
