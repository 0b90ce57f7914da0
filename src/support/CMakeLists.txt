rewarp_component(PUBLIC fmt::fmt)
