pkg_check_modules(openblas REQUIRED openblas)
find_library(REWARP_OPENBLAS libopenblas.a HINTS ${openblas_LIBRARY_DIRS} REQUIRED)

rewarp_component(PRIVATE rewarp_library rewarp_support ${REWARP_OPENBLAS})
target_include_directories(rewarp_cublas SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})

rewarp_cuda_library(cublas)
target_link_options(cublas PRIVATE LINKER:--wrap=getenv)
