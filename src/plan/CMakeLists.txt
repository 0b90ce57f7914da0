rewarp_component(PUBLIC rewarp_api PRIVATE rewarp_transform TEST rewarp_backend_catalog)
target_sources(rewarp_shared PRIVATE $<TARGET_OBJECTS:rewarp_plan>)
