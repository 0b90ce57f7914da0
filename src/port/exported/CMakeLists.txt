rewarp_component(PUBLIC rewarp_port_call rewarp_backend_cpu)

# An exported library's host is one object file with all that it uses, but for the C and C++ libraries.
set(parts port_exported port_call port_spec backend_cpu machine runtime analysis ir support)
list(TRANSFORM parts PREPEND rewarp_)
list(TRANSFORM parts REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
find_library(XXHASH_ARCHIVE libxxhash.a REQUIRED)
find_library(LIBC_ARCHIVE libc_nonshared.a REQUIRED)
add_library(rewarp_library_host OBJECT host/entry.cpp host/formatting.cpp)
target_link_libraries(rewarp_library_host PRIVATE rewarp_port_exported)

set(host ${PROJECT_BINARY_DIR}/libexec/rewarp/library-host.o)
add_custom_command(OUTPUT ${host}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/libexec/rewarp
  COMMAND ${REWARP_LLD} -r -o ${host} $<TARGET_OBJECTS:rewarp_library_host> ${archives} ${XXHASH_ARCHIVE} ${LIBC_ARCHIVE}
  DEPENDS rewarp_library_host $<TARGET_OBJECTS:rewarp_library_host> ${parts}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(library-host ALL DEPENDS ${host})
add_dependencies(product library-host)
install(FILES ${host} DESTINATION ${destination_libexec/rewarp})
