"""Respells a CUDA kernel that uses only C as OpenCL C, so that both compilers get the same algorithm."""

import re
from dataclasses import dataclass

SIGNATURE = re.compile(r"__global__ void \w+\(([^)]*)\)")
INDEX = re.compile(r"\b(threadIdx|blockIdx|blockDim|gridDim)\.([xyz])")
QUERIES = {"threadIdx": "get_local_id", "blockIdx": "get_group_id", "gridDim": "get_num_groups"}
SPELLINGS = {
    r"#include .*": "",
    r"__device__": "",
    r"__shared__": "local",
    r"__restrict__": "restrict",
    r"__syncthreads\(\)": "barrier(CLK_LOCAL_MEM_FENCE)",
    r"__shfl_xor_sync\(~0u, ": "sub_group_shuffle_xor(",
    r"(\w+)\[(\w+)\] = __float2half\((.*)\);": r"vstore_half(\3, \2, \1);",
    r"__half2float\((\w+)\[(\w+)\]\)": r"vload_half(\2, \1)",
    r"atomicAdd": "atomic_add",
    r"make_float4": "(float4)",
    r"\b(exp|log|tanh|sin|cos|sqrt|rsqrt|fmax|fmin|fabs|floor)f\(": r"\1(",
}

# OpenCL C has no such function, so its users write this one.
FLOAT_ATOMIC_ADD = """
void atomic_add_float(volatile global float* address, float value) {
  volatile global int* word = (volatile global int*)address;
  int seen = *word, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(word, expected, as_int(as_float(expected) + value));
  } while (seen != expected);
}
"""


@dataclass(frozen=True)
class OpenClKernel:
    source: str
    parameters: dict[str, str]
    """Each parameter's declaration, by name and in order."""


def respell(cuda: str, block: list[int]) -> OpenClKernel:
    """The block's size becomes a constant, as it does for rewarp."""
    signature = SIGNATURE.search(cuda)
    if signature is None:
        raise ValueError("the source has no kernel")
    parameters = {re.findall(r"\w+", text)[-1]: text.strip() for text in signature[1].split(",")}

    attributes = [f"reqd_work_group_size{tuple(block)}"]
    if "__shfl" in cuda:
        attributes.append("intel_reqd_sub_group_size(32)")
    declarations = [f"global {text}" if "*" in text else text for text in parameters.values()]
    heading = f"__attribute__(({', '.join(attributes)})) kernel void entry({', '.join(declarations)})"

    def index(found: re.Match[str]) -> str:
        axis = "xyz".index(found[2])
        return str(block[axis]) if found[1] == "blockDim" else f"((int){QUERIES[found[1]]}({axis}))"

    source = INDEX.sub(index, cuda.replace(signature[0], heading))
    for pattern, spelling in SPELLINGS.items():
        source = re.sub(pattern, spelling, source)
    if "atomic_add" in source and "float" in source:
        source = FLOAT_ATOMIC_ADD + source.replace("atomic_add", "atomic_add_float")
    return OpenClKernel(source, parameters)
