# Clang 22 must be there anyway, and rewarp is tested and measured as it builds it. So it is the compiler, unless the user
# names another.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED CMAKE_C_COMPILER AND "$ENV{CXX}$ENV{CC}" STREQUAL "")
  find_program(clang_c clang-22 NO_CACHE)
  find_program(clang_cxx clang++-22 NO_CACHE)
  if(clang_c AND clang_cxx)
    set(CMAKE_C_COMPILER ${clang_c} CACHE FILEPATH "C compiler")
    set(CMAKE_CXX_COMPILER ${clang_cxx} CACHE FILEPATH "C++ compiler")
  endif()
endif()
