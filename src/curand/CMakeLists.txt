rewarp_component(PRIVATE rewarp_library)
rewarp_cuda_library(curand)

find_path(BOOST_HEADERS boost/math/special_functions/erf.hpp REQUIRED)
target_include_directories(rewarp_curand SYSTEM PRIVATE ${BOOST_HEADERS})
