# The PyTorch patch runs in whichever Python the user has, so it lives in the prefix, and not in a site-packages.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/patch ${PROJECT_BINARY_DIR}/share/rewarp/patch SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/patch DESTINATION ${destination_share/rewarp} PATTERN __pycache__ EXCLUDE)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/headers/torch ${PROJECT_BINARY_DIR}/share/rewarp/torch SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/headers/torch DESTINATION ${destination_share/rewarp})
