rewarp_component(PUBLIC rewarp_cli CLI11::CLI11)
# Parsing a command line needs no speed, and CLI11 compiles several times faster like this.
target_compile_options(rewarp_cli_grammar PUBLIC -O0)
if(REWARP_BUILD_PYTHON)
  target_compile_definitions(rewarp_cli_grammar PRIVATE REWARP_HAS_EXPORT)
endif()

add_executable(rewarp main.cpp)
target_link_libraries(rewarp PRIVATE rewarp_cli_grammar rewarp_cc)
rewarp_place(rewarp bin)
