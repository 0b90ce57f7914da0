find_package(Threads REQUIRED)
# From version 11, fmt::format and fmt::join are in other headers.
find_package(fmt 9...<11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_library(rewarp_llvm INTERFACE)
target_include_directories(rewarp_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(rewarp_llvm INTERFACE LLVM)

# The compiler runs these as child processes. They belong to the LLVM that it links.
find_program(REWARP_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(REWARP_LLD ld.lld PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

if(REWARP_BUILD_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()
