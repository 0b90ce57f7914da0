# share/rewarp/cuda has the shape of a CUDA toolkit. A wheel holds no links and can be unpacked anywhere, so what stands
# for a library there is a linker script with a relative path.
set(toolkit ${PROJECT_BINARY_DIR}/share/rewarp/cuda)
set(destination_toolkit ${destination_share/rewarp}/cuda)

file(MAKE_DIRECTORY ${toolkit}/bin)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/headers/cuda ${toolkit}/include SYMBOLIC)
file(CREATE_LINK ../../../../bin/rewarp-nvcc ${toolkit}/bin/nvcc SYMBOLIC)
file(CONFIGURE OUTPUT ${toolkit}/version.txt CONTENT "CUDA Version 12.4.0\n")
file(CONFIGURE OUTPUT ${toolkit}/version.json CONTENT "{\"cuda\": {\"name\": \"rewarp\", \"version\": \"12.4.0\"}}\n")

function(toolkit_library name script)
  foreach(file lib${name}.so lib${name}_static.a)
    file(CONFIGURE OUTPUT ${toolkit}/lib64/${file} CONTENT "${script}\n")
  endforeach()
endfunction()

foreach(name cudart cublas curand)
  toolkit_library(${name} "INPUT(../../../../lib/librewarp_${name}.so)")
endforeach()

toolkit_library(cublasLt "INPUT(../../../../lib/librewarp_cublas.so)")

# Build files often name these without using them. An empty one keeps the linker from finding NVIDIA's, and a program
# that does use it fails with the function's name.
set(empty "/* rewarp has none of this library's functions. */")
foreach(name cuda cudnn cufft cufftw cufile cupti cusolver cusparse nccl nppc nppial nppicc nppidei nppif nppig
    nppim nppist nppisu nppitc npps nvJitLink nvToolsExt nvidia-ml nvjpeg nvrtc)
  toolkit_library(${name} "${empty}")
endforeach()
foreach(name cudadevrt culibos)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name}.a CONTENT "${empty}\n")
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/headers/cuda/ DESTINATION ${destination_toolkit}/include)
install(DIRECTORY ${toolkit}/lib64 DESTINATION ${destination_toolkit})
install(FILES ${toolkit}/version.txt ${toolkit}/version.json DESTINATION ${destination_toolkit})
