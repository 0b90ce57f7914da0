# Tests put its folder in LD_LIBRARY_PATH.
add_library(stand_in_driver MODULE stand_in.cpp)
target_link_libraries(stand_in_driver PRIVATE rewarp_backend_ptx)
target_link_options(stand_in_driver PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/cuda_driver)
