rewarp_component(PUBLIC rewarp_backend_cpu rewarp_intent_plan PRIVATE rewarp_blas rewarp_intent_cache TEST rewarp_interpreter)
# Without them, the softmax's sum and its clamp stay scalar.
set_source_files_properties(softmax.cpp PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
