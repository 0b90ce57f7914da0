rewarp_component(PUBLIC rewarp_ir)
