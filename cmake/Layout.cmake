# The build tree has the layout of an installed prefix, so support/installation.h finds its way in either.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/rewarp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/headers ${PROJECT_BINARY_DIR}/share/rewarp/headers SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/headers DESTINATION share/rewarp)

# rewarp_place(target folder)
#
# Builds an executable or a module in that folder of the build tree, and installs it in that of the prefix:
# bin, libexec/rewarp or lib.
function(rewarp_place target folder)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()
