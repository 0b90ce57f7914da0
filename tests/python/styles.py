"""The kernels of tests/intents, as cases of the corpus's kind."""

import math
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from corpus import Case, evaluate

FOLDER = Path(__file__).resolve().parents[1] / "intents"
STYLES = {
    name: style | {"source": table.with_suffix(".cu")}
    for table in sorted(FOLDER.glob("*.yaml"))
    for name, style in yaml.safe_load(table.read_text()).items()
    if not name.startswith(".")
}


def softmax(x, visible=True):
    x = np.where(visible, x, -np.inf)
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def rms_norm(x, eps):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


def layer_norm(x, eps):
    return rms_norm(x - x.mean(-1, keepdims=True), eps)


def gelu(x):
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


@cache
def compiled(rewarp_command, source, folder):
    """Clang reads a file once for all its kernels."""
    program = folder / f"{source.stem}.rwp"
    subprocess.run([rewarp_command, "emit", source, "--to", "bytecode", "-O0", "-o", program], check=True)
    return program


def style_case(name, rewarp_command, folder):
    style = STYLES[name]
    is_short = any(tensor["dtype"].endswith("float16") for tensor in style["spec"]["tensors"].values())
    tolerance = 1e-2 if is_short else 1e-5
    spec = style["spec"] | {"entry": name, "verification": {"tolerance": {"atol": tolerance, "rtol": tolerance}}}
    spec_path = folder / f"{name}.yaml"
    spec_path.write_text(yaml.safe_dump(spec))

    def inputs(rng, **symbols):
        integers = {name: tensor for name, tensor in spec["tensors"].items() if "int" in tensor["dtype"]}
        return {
            name: rng.integers(-1000, 1000, [evaluate(extent, symbols) for extent in tensor["shape"]])
            for name, tensor in integers.items()
        }

    def expected(**values):
        return {output: eval(answer, globals(), values) for output, answer in style["answer"].items()}

    reference = {"inputs": inputs, "expected": expected}
    reference |= {"INTENT": style.get("intent"), "NOT_INTENT": style.get("resembles")}
    return Case(compiled(rewarp_command, style["source"], folder), spec_path, reference)
