rewarp_component(PUBLIC rewarp_intent_plan PRIVATE rewarp_transform TEST rewarp_interpreter)

if(TARGET intent_affine_test)
  set_tests_properties(intent_affine PROPERTIES ENVIRONMENT REWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endif()
