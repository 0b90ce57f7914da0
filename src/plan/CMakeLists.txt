rewarp_component(PUBLIC rewarp_api PRIVATE rewarp_transform)
target_sources(rewarp_shared PRIVATE $<TARGET_OBJECTS:rewarp_plan>)
