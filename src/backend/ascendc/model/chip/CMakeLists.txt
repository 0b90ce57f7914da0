# This is linked into the programs that run on the model, and never into rewarp, so it uses the standard library alone.
rewarp_component()
target_include_directories(rewarp_backend_ascendc_model_chip SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/headers/ascend)
# The table of chips is all in its header.
target_include_directories(rewarp_backend_ascendc_model_chip PRIVATE ${PROJECT_BINARY_DIR}/include/machine)

set(folder ${PROJECT_BINARY_DIR}/share/rewarp/ascend)
set_target_properties(rewarp_backend_ascendc_model_chip PROPERTIES OUTPUT_NAME model ARCHIVE_OUTPUT_DIRECTORY ${folder})
add_dependencies(product rewarp_backend_ascendc_model_chip)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/headers/ascend ${folder}/include SYMBOLIC)

install(TARGETS rewarp_backend_ascendc_model_chip DESTINATION ${destination_share/rewarp}/ascend)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/headers/ascend/ DESTINATION ${destination_share/rewarp}/ascend/include)
