rewarp_component(PUBLIC rewarp_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
