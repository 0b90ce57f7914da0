rewarp_component(PUBLIC rewarp_port_operators_definition rewarp_port_session
  PRIVATE rewarp_intent_algebra nlohmann_json::nlohmann_json PkgConfig::nettle)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hotset.yaml ${PROJECT_BINARY_DIR}/share/rewarp/hotset.yaml SYMBOLIC)
install(FILES hotset.yaml DESTINATION ${destination_share/rewarp})
