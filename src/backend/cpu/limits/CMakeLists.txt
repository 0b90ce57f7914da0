rewarp_component(PUBLIC rewarp_runtime PRIVATE rewarp_backend_cpu)

# The probes are there to run fused multiply-adds at full speed, in any kind of build.
set_source_files_properties(probes.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
