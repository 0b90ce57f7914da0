rewarp_component(PUBLIC rewarp_backend_portable)

find_path(VULKAN_HEADERS vulkan/vulkan.h REQUIRED)
find_path(SPIRV_HEADERS spirv/unified1/spirv.hpp REQUIRED)
target_include_directories(rewarp_backend_vulkan SYSTEM PRIVATE ${VULKAN_HEADERS} ${SPIRV_HEADERS})
