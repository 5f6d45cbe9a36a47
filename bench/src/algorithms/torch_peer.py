"""Times PyTorch on the first CUDA device. Reads lines of `OPERATION SIZE ROUNDS`, and answers each with seconds."""

import statistics
import sys
import time
from collections.abc import Callable

import torch


def prepare(operation: str, n: int) -> Callable[[], object]:
    def floats(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.rand(*shape, dtype=dtype, device="cuda")

    match operation:
        case "sum":
            x = floats(n)
            return lambda: x.sum().item()
        case "dot":
            x, y = floats(n), floats(n)
            return lambda: torch.dot(x, y).item()
        case "argmax":
            x = floats(n)
            return lambda: x.argmax().item()
        case "cumsum":
            x = floats(n)
            return lambda: x.cumsum(0)
        case "masked_select":
            x = floats(n)
            return lambda: x.masked_select(x < 0.5)
        case "histc":
            x = floats(n)
            return lambda: x.histc(256, 0.0, 1.0)
        case "sort":
            x = torch.randint(-(2**31), 2**31, (n,), dtype=torch.int32, device="cuda")
            return lambda: x.sort(stable=True)
        case "sgemm" | "dgemm":
            dtype = torch.float32 if operation == "sgemm" else torch.float64
            x, y = floats(n, n, dtype=dtype), floats(n, n, dtype=dtype)
            return lambda: x @ y
        case "sgemv":
            x, y = floats(n, n), floats(n)
            return lambda: x.mv(y)
        case "transpose":
            x = floats(n, n)
            return lambda: x.t().contiguous()
    raise ValueError(f"unknown operation {operation}")


def seconds(run: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    run()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    print(torch.cuda.get_device_name(), flush=True)
    for line in sys.stdin:
        operation, size, rounds = line.split()
        run = prepare(operation, int(size))
        times = [seconds(run) for _ in range(int(rounds) + 1)]
        print(statistics.median(times[1:]), flush=True)


main()
