find_package(Boost REQUIRED CONFIG)

rewarp_component(PRIVATE rewarp_library Boost::headers)
rewarp_cuda_library(curand)
