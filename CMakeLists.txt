cmake_minimum_required(VERSION 3.25)
project(rewarp VERSION 0.1.0 LANGUAGES C CXX)

option(REWARP_BUILD_TESTS "Build the unit tests" ON)
if(DEFINED Python_EXECUTABLE)
  option(REWARP_BUILD_PYTHON "Build the Python module for Python_EXECUTABLE" ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Whether a product and a sum fuse is part of a Program's meaning, so the host compiler must not decide it.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

include(cmake/Dependencies.cmake)
include(cmake/Components.cmake)
include(cmake/Layout.cmake)
include(cmake/Toolkit.cmake)
if(REWARP_BUILD_PYTHON)
  include(cmake/Python.cmake)
endif()

add_subdirectory(src)
if(REWARP_BUILD_TESTS)
  add_subdirectory(tests/random)
endif()
