rewarp_component(PUBLIC rewarp_runtime PRIVATE yaml-cpp)
