rewarp_component(PUBLIC rewarp_runtime PRIVATE rewarp_analysis Threads::Threads ${CMAKE_DL_LIBS})
