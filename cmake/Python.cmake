find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# The folder of a package in that interpreter's environment, found without importing it.
function(find_python_package name result)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT folder)
    message(FATAL_ERROR "${Python_EXECUTABLE} lacks the package ${name}: install requirements-dev.txt")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

find_python_package(nanobind nanobind_folder)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder}/cmake)

# Debian's dlpack.h is older than version 1. TVM FFI ships the current one, and its own c_api.h. Nothing of it is linked.
find_python_package(tvm_ffi tvm_ffi_folder)
add_library(rewarp_dlpack INTERFACE)
target_include_directories(rewarp_dlpack SYSTEM INTERFACE ${tvm_ffi_folder}/include)
