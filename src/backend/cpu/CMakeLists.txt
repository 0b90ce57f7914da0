rewarp_component(PUBLIC rewarp_machine rewarp_runtime PRIVATE rewarp_analysis Threads::Threads ${CMAKE_DL_LIBS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(float_sums.cpp PROPERTIES COMPILE_OPTIONS -mcx16)
endif()
