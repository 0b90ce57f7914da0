rewarp_component(PUBLIC rewarp_api PRIVATE rewarp_analysis rewarp_backend_simt ${CMAKE_DL_LIBS} TEST rewarp_backend_catalog)
