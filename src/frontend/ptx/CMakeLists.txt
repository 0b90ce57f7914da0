rewarp_component(PUBLIC rewarp_ir PRIVATE rewarp_llvm TEST rewarp_llvm)
