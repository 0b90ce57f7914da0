rewarp_component(PUBLIC rewarp_backend_portable PRIVATE rewarp_backend_source)

# wgpu-native and its headers come from the Python package wgpu. The build tree links to it and a prefix gets a copy of
# the library, while a wheel depends on the package. Without it, WGSL can still be emitted.
if(REWARP_BUILD_PYTHON)
  find_path(REWARP_WGPU wgpu.h PATHS ${Python_SITELIB} ${CMAKE_PREFIX_PATH} PATH_SUFFIXES wgpu/resources NO_DEFAULT_PATH
    DOC "The folder that holds wgpu-native's headers and libwgpu_native-release.so")
endif()

if(REWARP_WGPU)
  target_include_directories(rewarp_backend_webgpu SYSTEM PRIVATE ${REWARP_WGPU})
  target_compile_definitions(rewarp_backend_webgpu PRIVATE REWARP_HAS_WGPU)
  if(NOT SKBUILD)
    file(CREATE_LINK ${REWARP_WGPU} ${PROJECT_BINARY_DIR}/share/rewarp/wgpu SYMBOLIC)
    install(FILES ${REWARP_WGPU}/libwgpu_native-release.so DESTINATION ${destination_share/rewarp}/wgpu)
  endif()
else()
  set_source_files_properties(context.cpp driver.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
