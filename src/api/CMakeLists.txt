rewarp_component(PUBLIC rewarp_runtime
  PRIVATE rewarp_analysis rewarp_transform Threads::Threads
  TEST rewarp_backend_catalog rewarp_conformance)
target_include_directories(rewarp_api PUBLIC ${PROJECT_SOURCE_DIR}/include)

# librewarp.so exports what include/rewarp declares, and nothing else. It is never unloaded, because its workers and its
# signal handler outlive any call.
add_library(rewarp_shared SHARED $<TARGET_OBJECTS:rewarp_api>)
add_library(rewarp::rewarp ALIAS rewarp_shared)
target_link_libraries(rewarp_shared PRIVATE rewarp_api)
target_compile_features(rewarp_shared INTERFACE cxx_std_20)
target_include_directories(rewarp_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_options(rewarp_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--no-undefined LINKER:-z,nodelete)
set_target_properties(rewarp_shared PROPERTIES OUTPUT_NAME rewarp EXPORT_NAME rewarp
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(product rewarp_shared)

# The CMake package, in the build tree and in a prefix. A wheel has none.
include(CMakePackageConfigHelpers)
set(package lib/cmake/rewarp)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/rewarpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
export(TARGETS rewarp_shared NAMESPACE rewarp:: FILE ${PROJECT_BINARY_DIR}/${package}/rewarpConfig.cmake)
if(NOT SKBUILD)
  install(TARGETS rewarp_shared EXPORT rewarp DESTINATION lib)
  install(EXPORT rewarp NAMESPACE rewarp:: FILE rewarpConfig.cmake DESTINATION ${package})
  install(FILES ${PROJECT_BINARY_DIR}/${package}/rewarpConfigVersion.cmake DESTINATION ${package})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rewarp DESTINATION include)
endif()

if(TARGET api_test)
  target_sources(api_test PRIVATE ${PROJECT_SOURCE_DIR}/examples/backend/toy.cpp)
  target_include_directories(api_test PRIVATE ${PROJECT_SOURCE_DIR}/examples/backend)
  set_tests_properties(api PROPERTIES ENVIRONMENT REWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endif()
