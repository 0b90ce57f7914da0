rewarp_component(PUBLIC rewarp_backend_portable PRIVATE rewarp_analysis rewarp_backend_source)

find_path(OPENCL_HEADERS CL/cl.h REQUIRED)
target_include_directories(rewarp_backend_opencl SYSTEM PRIVATE ${OPENCL_HEADERS})
