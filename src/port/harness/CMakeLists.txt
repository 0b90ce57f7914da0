rewarp_component(PUBLIC rewarp_runtime PRIVATE nlohmann_json::nlohmann_json yaml-cpp)
