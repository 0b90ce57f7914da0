# The build tree has the layout of an installed prefix, so support/installation.h finds its way in either.
# A wheel's prefix is the Python environment, with lib standing for its site-packages.
if(SKBUILD)
  set(destination_bin ${SKBUILD_SCRIPTS_DIR})
  set(destination_lib ${SKBUILD_PLATLIB_DIR})
  set(destination_libexec/rewarp ${SKBUILD_DATA_DIR}/libexec/rewarp)
  set(destination_share/rewarp ${SKBUILD_DATA_DIR}/share/rewarp)
else()
  foreach(folder bin lib libexec/rewarp share/rewarp)
    set(destination_${folder} ${folder})
  endforeach()
endif()

# Dependencies outside the system's folders are found where they were.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Everything but the tests.
add_custom_target(product)

# rewarp_place(target folder)
#
# Builds an executable, a module or a shared library in that folder of the build tree, and installs it in that of the prefix:
# bin, libexec/rewarp or lib.
function(rewarp_place target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    # Otherwise CMake leaves room for the installed search path as empty entries, which mean the working directory.
    BUILD_WITH_INSTALL_RPATH ON)
  set(destination ${destination_${folder}})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    # A program then records the library's whole path, and needs no search path to find it.
    set_target_properties(${target} PROPERTIES NO_SONAME ON INSTALL_RPATH $ORIGIN)
    set(destination ${destination_share/rewarp}/../../lib)
    cmake_path(NORMAL_PATH destination)
  endif()
  install(TARGETS ${target} DESTINATION ${destination})
  add_dependencies(product ${target})
endfunction()
