rewarp_component(PUBLIC rewarp_backend_cpu rewarp_backend_cpu_lower rewarp_backend_llvm)

find_library(SLEEF_LIBRARY sleef REQUIRED)
set_source_files_properties(link.cpp PROPERTIES COMPILE_DEFINITIONS REWARP_SLEEF="${SLEEF_LIBRARY}")
