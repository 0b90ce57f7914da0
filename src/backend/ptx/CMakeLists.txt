rewarp_component(PUBLIC rewarp_backend_device rewarp_backend_ptx_select rewarp_intent_plan
  PRIVATE rewarp_backend_maths rewarp_backend_simt rewarp_intent_cache rewarp_interpreter rewarp_transform
  TEST rewarp_backend_catalog)
target_sources(rewarp_shared PRIVATE $<TARGET_OBJECTS:rewarp_backend_ptx>)

if(TARGET backend_ptx_test)
  target_include_directories(backend_ptx_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit/api)
  set_tests_properties(backend_ptx PROPERTIES ENVIRONMENT REWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endif()
