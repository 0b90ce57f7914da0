import numpy as np

CHAOTIC_SHARE = 0.005  # rounding decides the pixels on the boundary


def expected(n: int) -> dict[str, np.ndarray]:
    axis = 3 * np.arange(n) / n
    c = ((axis - 2)[None, :] + 1j * (axis - 1.5)[:, None]).ravel()
    z, live, steps = np.zeros_like(c), np.arange(c.size), np.zeros(c.size)
    for _ in range(256):
        steps[live] += 1
        z = z * z + c
        inside = z.real**2 + z.imag**2 <= 4
        z, c, live = z[inside], c[inside], live[inside]
    return {"steps": steps.reshape(n, n)}
