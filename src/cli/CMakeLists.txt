rewarp_component(PUBLIC rewarp_machine_energy rewarp_port_session
  PRIVATE rewarp_machine_capture rewarp_machine_generate rewarp_port_operators rewarp_port_planner
    rewarp_backend_ascendc rewarp_backend_catalog rewarp_backend_device rewarp_backend_ptx rewarp_backend_registry rewarp_backend_cpu
    rewarp_backend_tilelang nlohmann_json::nlohmann_json)

# The headers of DLPack and TVM FFI come from a Python package.
if(REWARP_BUILD_PYTHON)
  target_link_libraries(rewarp_cli PRIVATE rewarp_port_exported)
else()
  set_source_files_properties(export.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
