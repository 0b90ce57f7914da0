# Instruments the sources that a sanitizer's tests are about, once all targets exist. The others keep their usual flags,
# so ccache takes their objects from the usual build.
set(REWARP_SANITIZER "" CACHE STRING "address, which includes undefined behaviour and libFuzzer's coverage, or thread")
set(REWARP_SANITIZED "" CACHE STRING "A regular expression for the paths to instrument, in place of the usual ones")

if(REWARP_SANITIZER STREQUAL address)
  set(sanitizer -fsanitize=address,undefined)
  # The checks of each use of a pointer double the time of the build, and the address sanitizer sees most of their faults.
  set(checks -fsanitize=fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
    -fno-sanitize=null,alignment,object-size,function,pointer-overflow -fno-sanitize-coverage=stack-depth,indirect-calls
    -fsanitize-address-use-after-return=never -fsanitize-address-outline-instrumentation)
  set(paths src/support/csv src/machine/capture/ src/machine/deriv src/ir/ src/analysis/ src/transform/ src/intent/plan/
    src/runtime/format src/frontend/ptx/ src/port/spec/ src/port/profile/reader src/port/planner/answer
    src/port/operators/definition/ src/port/operators/lock)
elseif(REWARP_SANITIZER STREQUAL thread)
  set(sanitizer -fsanitize=thread)
  set(paths src/runtime/ src/backend/cpu/[^/]+$ src/api/ src/cudart/ tests/unit/api/threads tests/unit/backend/cpu/schedule)
  # These have statics that are made at their first use. Unless it sees their guards, the sanitizer reports races.
  list(APPEND paths src/support/installation src/machine/host_shape src/machine/cpu_parameters src/backend/registry/registry)
elseif(REWARP_SANITIZER)
  message(FATAL_ERROR "REWARP_SANITIZER is '${REWARP_SANITIZER}', not address or thread")
else()
  return()
endif()
if(REWARP_SANITIZED)
  set(paths ${REWARP_SANITIZED})
endif()
list(JOIN paths "|" paths)

function(sanitize_folder folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      target_link_options(${target} PRIVATE ${sanitizer})
    elseif(type MATCHES "SHARED|MODULE")
      # The sanitizer's runtime is in the program.
      target_link_options(${target} PRIVATE LINKER:-z,undefs)
    endif()
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
      if(path MATCHES "^(${paths})")
        set_property(SOURCE ${source} DIRECTORY ${folder} APPEND PROPERTY COMPILE_OPTIONS -O1 -g1 ${sanitizer} ${checks})
      endif()
    endforeach()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    sanitize_folder(${inner})
  endforeach()
endfunction()

cmake_language(DEFER CALL sanitize_folder ${PROJECT_SOURCE_DIR})
