"""Seeded CUDA kernels of the kinds that have a proof: maps, reductions and products, around random expressions.

Every expression is continuous and changes little with its inputs, so a tolerance judges any order of its sums.
"""

import random

TYPES = {"float32": "float", "float16": "__half", "bfloat16": "__nv_bfloat16"}
RELATIVE_TOLERANCE = {"float32": 2e-4, "float16": 2e-3, "bfloat16": 2e-2}
SIZES = [1, 2, 3, 7, 8, 16, 31, 33, 64, 65, 100, 129, 256, 300]
FORMS = [
    "({0} + {1})",
    "({0} - {1})",
    "({0} * {1})",
    "fmaf({0}, {leaf}, {1})",
    "fmaxf({0}, {1})",
    "fminf({0}, {1})",
    "({0} / (2.0f + fabsf({1})))",
    "(-{0})",
    "tanhf({0})",
    "erff({0})",
    "expf(fminf({0}, 1.0f))",
    "logf(fabsf({0}) + 1.0f)",
    "sqrtf(fabsf({0}) + 1.0f)",
    "rsqrtf(fabsf({0}) + 0.5f)",
    "(1.0f / (1.0f + expf(-{0})))",
    "({leaf} > 0.0f ? {leaf} : 0.125f * {leaf})",
]


class RandomOperator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.symbols = {name: self.random.choice(SIZES) for name in ("rows", "cols")}
        self.tensors = {}
        self.dtype = self.random.choice(["float32", "float32", *TYPES])
        body, grid, block = [self.map, self.reduction, self.product][seed % 3]()
        parameters = [f"{TYPES[tensor['dtype']]}* {name}" for name, tensor in self.tensors.items()]
        parameters += [f"int {name}" for name in self.symbols]
        self.source = (
            "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
            f"__global__ void random_operator({', '.join(parameters)}, float alpha) {{\n{body}\n}}\n"
        )
        tolerance = RELATIVE_TOLERANCE[self.tensors["y"]["dtype"]]
        self.spec = {
            "version": 1,
            "launch": {"grid": grid, "block": block},
            "symbols": self.symbols | {"alpha": self.random.choice([0.75, -1.25, 0.0, 1.0])},
            "tensors": self.tensors,
            "verification": {"tolerance": {"atol": 5e-4, "rtol": tolerance}},
        }

    def chance(self, probability):
        return self.random.random() < probability

    def element(self, name, axes, access="read"):
        """An element of a new tensor, whose matrices may be transposed or padded. `axes` maps indices to extents."""
        axes = list(axes.items())
        if len(axes) > 1 and self.chance(0.2):
            axes[-2:] = axes[-1], axes[-2]
        strides = ["1"]
        for _, extent in reversed(axes[1:]):
            strides.insert(0, f"({strides[0]} * {extent} + {3 if self.chance(0.2) else 0})")
        dtype = self.dtype if self.chance(0.85) else "float32"
        self.tensors[name] = {"dtype": dtype, "shape": [n for _, n in axes], "stride": strides, "access": access}
        return f"{name}[{' + '.join(f'{index} * {stride}' for (index, _), stride in zip(axes, strides, strict=True))}]"

    def inputs(self, **tensors):
        """Loads from the first of these tensors, and from some of the others."""
        chosen = [item for number, item in enumerate(tensors.items()) if number == 0 or self.chance(0.4)]
        return [f"float({self.element(name, axes)})" for name, axes in chosen]

    def expression(self, values, depth=3):
        """It has the first of the values in it."""
        if depth == 0 or self.chance(0.25):
            return values[0]
        other = self.random.choice([*values, *values, "alpha", "0.5f", "1.5f"])
        operands = (self.expression([first, *values], depth - 1) for first in (values[0], other))
        return self.random.choice(FORMS).format(*operands, leaf=self.random.choice(values))

    def store(self, axes, values, depth=3):
        accumulates = self.chance(0.25)
        y = self.element("y", axes, "read_write" if accumulates else "write")
        return f"{y} = {self.expression(values, depth)}{f' + alpha * float({y})' if accumulates else ''};"

    def map(self):
        both = {"r": "rows", "c": "cols"}
        store = self.store(both, self.inputs(x=both, z=both, w={"c": "cols"}, b={"r": "rows"}), depth=4)
        first = "int i = blockIdx.x * blockDim.x + threadIdx.x"
        flat = f"{{ int r = i / cols, c = i % cols; {store} }}"
        tiled = "int r = blockIdx.y * 4 + threadIdx.y, c = blockIdx.x * 32 + threadIdx.x;"
        return self.random.choice(
            [
                (f"{first};\nif (i < rows * cols) {flat}", ["ceil_div(rows * cols, 128)"], [128]),
                (f"for ({first}; i < rows * cols; i += gridDim.x * blockDim.x) {flat}", [5], [96]),
                (f"{tiled}\nif (r < rows && c < cols) {store}", ["ceil_div(cols, 32)", "ceil_div(rows, 4)"], [32, 4]),
            ]
        )

    def reduction(self):
        both = {"r": "rows", "c": "cols"}
        values = self.inputs(x=both, z=both, w={"c": "cols"})
        threads = self.random.choice([1, 32, 64])
        lane = "0" if threads == 1 else "threadIdx.x"
        row = f"for (int c = {lane}; c < cols; c += {threads})"
        lines = [
            "int r = blockIdx.x * 32 + threadIdx.x; if (r >= rows) return;" if threads == 1 else "int r = blockIdx.x;"
        ]
        results = []
        for total in ["s", "t", "u"][: self.random.randint(1, 3)]:
            start, step = ("0.0f", "{} + {}") if self.chance(0.7) else ("-INFINITY", "fmaxf({}, {})")
            term = self.expression(values + results, 2)
            lines.append(f"float {total} = {start};\n{row} {total} = {step.format(total, term)};")
            if threads == 32:
                other = f"__shfl_xor_sync(~0u, {total}, d)"
                lines.append(f"for (int d = 16; d > 0; d /= 2) {total} = {step.format(total, other)};")
            elif threads == 64:
                own, other = f"{total}s[{lane}]", f"{total}s[{lane} + d]"
                lines.append(
                    f"__shared__ float {total}s[64]; {own} = {total}; __syncthreads();\n"
                    f"for (int d = 32; d > 0; d /= 2) {{ if ({lane} < d) {own} = {step.format(own, other)}; "
                    f"__syncthreads(); }}\n{total} = {total}s[0];"
                )
            results.insert(0, f"({total} / cols)" if start == "0.0f" else total)
        if self.chance(0.5):
            lines.append(f"if ({lane} == 0) {self.store({'r': 'rows'}, results)}")
        else:
            lines.append(f"{row} {self.store(both, [f'({values[0]} - {results[0]})', *results, *values])}")
        return "\n".join(lines), ["ceil_div(rows, 32)" if threads == 1 else "rows"], [max(threads, 32)]

    def product(self):
        self.symbols = {name: self.random.choice(SIZES[:-2]) for name in ("rows", "cols", "depth")}
        batch = {"p": "batches"} if self.chance(0.3) else {}
        self.symbols["batches"] = 2 if batch else 1
        a = self.element("a", batch | {"r": "rows", "k": "depth"})
        b = self.element("b", (batch if self.chance(0.7) else {}) | {"k": "depth", "c": "cols"})
        loop = f"for (int k = 0; k < depth; ++k) if (inside) sum += float({a}) * float({b});"
        if self.chance(0.5):
            loop = (
                "__shared__ float left[8][8], right[8][8];\nfor (int first = 0; first < depth; first += 8) {\n"
                f"int k = first + i; left[j][i] = r < rows && k < depth ? float({a}) : 0.0f;\n"
                f"k = first + j; right[j][i] = c < cols && k < depth ? float({b}) : 0.0f;\n"
                "__syncthreads(); for (k = 0; k < 8; ++k) sum += left[j][k] * right[k][i]; __syncthreads(); }"
            )
        values = ["sum"] + (self.inputs(w={"c": "cols"}, z={"r": "rows", "c": "cols"}) if self.chance(0.5) else [])
        store = self.store(batch | {"r": "rows", "c": "cols"}, values, depth=self.random.randint(0, 2))
        body = (
            "int i = threadIdx.x, j = threadIdx.y, c = blockIdx.x * 8 + i, r = blockIdx.y * 8 + j, p = blockIdx.z;\n"
            f"bool inside = r < rows && c < cols; float sum = 0.0f;\n{loop}\nif (inside) {store}"
        )
        return body, ["ceil_div(cols, 8)", "ceil_div(rows, 8)", "batches"], [8, 8]
