rewarp_component(PUBLIC rewarp_intent_plan rewarp_ir)

# Each template becomes a pair of its name and its text, for templates.cpp.
file(GLOB templates CONFIGURE_DEPENDS templates/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(table "")
foreach(template IN LISTS templates)
  cmake_path(GET template STEM LAST_ONLY name)
  file(READ ${template} text)
  string(APPEND table "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@table@" @ONLY)
target_include_directories(rewarp_backend_ascendc_project PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
