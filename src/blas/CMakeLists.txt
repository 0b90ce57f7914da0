rewarp_component(PUBLIC rewarp_support PRIVATE ${CMAKE_DL_LIBS})

# What links this directly gets a private copy of OpenBLAS, which starts no threads.
pkg_check_modules(openblas REQUIRED openblas)
find_library(REWARP_OPENBLAS libopenblas.a HINTS ${openblas_LIBRARY_DIRS} REQUIRED)
add_library(rewarp_openblas OBJECT module/environment.cpp)
target_include_directories(rewarp_openblas SYSTEM PUBLIC ${openblas_INCLUDE_DIRS})
target_link_libraries(rewarp_openblas PUBLIC ${REWARP_OPENBLAS})
target_link_options(rewarp_openblas PUBLIC LINKER:--wrap=getenv LINKER:--exclude-libs=ALL)

add_library(rewarp-blas MODULE module/main.cpp)
target_link_libraries(rewarp-blas PRIVATE rewarp_blas rewarp_openblas)
target_link_options(rewarp-blas PRIVATE LINKER:--no-undefined)
set_target_properties(rewarp-blas PROPERTIES PREFIX "")
rewarp_place(rewarp-blas libexec/rewarp)
