rewarp_component(PUBLIC rewarp_backend_ascendc PRIVATE rewarp_backend_ascendc_vector)

# Each file of python/ becomes a string constant, such as kHost.
file(GLOB texts CONFIGURE_DEPENDS python/*.py.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${texts})
set(constants "")
foreach(name IN ITEMS Ascend950 AscendA2 Cpu Host Runner Values)
  string(TOLOWER ${name} file)
  file(READ python/${file}.py.in text)
  string(APPEND constants "inline constexpr std::string_view k${name} = R\"python(${text})python\";\n")
endforeach()
file(CONFIGURE OUTPUT texts.inc CONTENT "@constants@" @ONLY)
target_include_directories(rewarp_backend_tilelang PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
