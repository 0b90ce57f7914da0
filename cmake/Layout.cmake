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

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/rewarp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/headers ${PROJECT_BINARY_DIR}/share/rewarp/headers SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/headers DESTINATION ${destination_share/rewarp})

# Everything but the tests.
add_custom_target(product)

# rewarp_place(target folder)
#
# Builds an executable or a module in that folder of the build tree, and installs it in that of the prefix:
# bin, libexec/rewarp or lib.
function(rewarp_place target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${destination_${folder}})
  add_dependencies(product ${target})
endfunction()
