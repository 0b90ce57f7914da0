// Through that interface only libtorch's compiled code is asked where a tensor is, and no header can change its answer.
#error "rewarp cannot port an extension that is written to PyTorch's stable ABI"
