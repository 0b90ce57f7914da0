rewarp_component(PUBLIC rewarp_backend_ascendc_project
  PRIVATE rewarp_backend_maths rewarp_backend_simt rewarp_backend_source rewarp_transform
  TEST rewarp_backend_ascendc_model rewarp_interpreter rewarp_random_kernels)

if(REWARP_BUILD_TESTS)
  target_sources(backend_ascendc_simt_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/random/differential.cpp)
  set_tests_properties(backend_ascendc_simt PROPERTIES ENVIRONMENT REWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endif()
