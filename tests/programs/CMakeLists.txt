# The programs that use threads, for the thread sanitizer. tests/python/test_programs.py runs them all without it.
add_custom_target(threaded_tests)
add_dependencies(threaded_tests api_test backend_cpu_test)

foreach(name graphs host_threads runtime_ordering streams_events waits_between_barriers)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
  add_custom_command(OUTPUT ${name} DEPENDS ${source} expect.h rewarp-nvcc rewarp-compile cudart
    COMMAND rewarp-nvcc -std=c++17 -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler -fsanitize=thread,-g1 ${source} -o ${name})
  target_sources(threaded_tests PRIVATE ${name})
  add_test(NAME program_${name} COMMAND ./${name})
endforeach()
