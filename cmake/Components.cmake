# rewarp_component([PUBLIC libraries...] [PRIVATE libraries...])
#
# Makes the current folder, src/a/b, the static library rewarp_a_b. Its headers are included as "a/b/name.h", and only
# by targets that link it, so an include against the direction of the dependencies fails the build.
# The sources in tests/unit/a/b become the test program a_b_test, which also links the libraries after TEST.
function(rewarp_component)
  cmake_parse_arguments(PARSE_ARGV 0 LINK "" "" "PUBLIC;PRIVATE;TEST")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name ${folder})

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(rewarp_${name} STATIC ${sources})
  target_include_directories(rewarp_${name} PUBLIC ${view})
  target_link_libraries(rewarp_${name} PUBLIC ${LINK_PUBLIC} PRIVATE ${LINK_PRIVATE})

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${folder}/*.cpp)
  if(REWARP_BUILD_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE rewarp_${name} ${LINK_TEST} GTest::gmock GTest::gtest_main)
    target_compile_definitions(${name}_test PRIVATE REWARP_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
    target_compile_options(${name}_test PRIVATE -O0)
    set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endfunction()

# Gives `target` a templates.inc with a row for each templates/NAME.in of the current folder: its name and its text.
function(rewarp_embed_templates target)
  file(GLOB templates CONFIGURE_DEPENDS templates/*.in)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
  set(table "")
  foreach(template IN LISTS templates)
    cmake_path(GET template STEM LAST_ONLY name)
    file(READ ${template} text)
    string(APPEND table "{\"${name}\", R\"template(${text})template\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT templates.inc CONTENT "@table@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
