rewarp_component(PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE PkgConfig::xxhash ${CMAKE_DL_LIBS})

set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "REWARP_VERSION=\"${PROJECT_VERSION}\";REWARP_CLANG=\"${REWARP_CLANG}\";REWARP_LLD=\"${REWARP_LLD}\"")
