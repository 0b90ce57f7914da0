# CUB, Thrust and libcu++ come from NVIDIA's CCCL package. The build tree links to it and a prefix gets a copy, while a
# wheel depends on it. Without it, everything else still works.
if(REWARP_BUILD_PYTHON AND NOT SKBUILD)
  find_path(REWARP_CCCL cub/cub.cuh PATHS ${Python_SITELIB}/nvidia/cuda_cccl/include NO_DEFAULT_PATH
    DOC "The folder that holds CCCL's cub, cuda, nv and thrust")
endif()

if(REWARP_CCCL)
  file(CREATE_LINK ${REWARP_CCCL} ${PROJECT_BINARY_DIR}/share/rewarp/cccl SYMBOLIC)
  install(DIRECTORY ${REWARP_CCCL}/ DESTINATION ${destination_share/rewarp}/cccl REGEX "/__(init|pycache)__" EXCLUDE)
endif()
