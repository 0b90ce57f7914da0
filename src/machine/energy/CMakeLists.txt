rewarp_component(PUBLIC rewarp_support PRIVATE ${CMAKE_DL_LIBS})
