"""Times PyTorch on the first CUDA device. Reads lines of `OPERATION ROUNDS SIZE...`, and answers each with seconds."""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch.nn import functional


def floats(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.rand(*shape, dtype=dtype, device="cuda")


def algorithm(operation: str, n: int) -> Callable[[], object]:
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
        case "rand":
            return lambda: floats(n)
        case "sgemm" | "dgemm" | "hgemm" | "bgemm":
            dtype = {"s": torch.float32, "d": torch.float64, "h": torch.float16, "b": torch.bfloat16}[operation[0]]
            x, y = floats(n, n, dtype=dtype), floats(n, n, dtype=dtype)
            return lambda: x @ y
        case "sgemv":
            x, y = floats(n, n), floats(n)
            return lambda: x.mv(y)
        case "transpose":
            x = floats(n, n)
            return lambda: x.t().contiguous()
    raise ValueError(f"unknown operation {operation}")


def sparse_matrix(rows: int, least: int, longest: int) -> torch.Tensor:
    """The structure that `algorithms/sparse.rs` makes."""

    def scattered(count: int) -> torch.Tensor:
        return torch.arange(count, device="cuda") * 2654435761 % rows

    starts = functional.pad((least + longest // (1 + scattered(rows))).cumsum(0), (1, 0))
    entries = int(starts[-1])
    return torch.sparse_csr_tensor(starts.int(), scattered(entries).int(), floats(entries), (rows, rows))


def prepare(operation: str, sizes: list[int]) -> Callable[[], object]:
    match operation, sizes:
        case "fft", [batch, *shape]:
            x = floats(batch, *shape, dtype=torch.complex64)
            return lambda: torch.fft.fftn(x, dim=list(range(1, x.dim())))
        case "csrmv", [rows, least, longest]:
            matrix, x = sparse_matrix(rows, least, longest), floats(rows)
            return lambda: matrix.mv(x)
        case "csrmm", [rows, least, longest, width]:
            matrix, x = sparse_matrix(rows, least, longest), floats(rows, width)
            return lambda: matrix @ x
        case "softmax", shape:
            x = floats(*shape)
            return lambda: x.softmax(1)
        case "layer_norm", [rows, n]:
            x, gain, bias = floats(rows, n), floats(n), floats(n)
            return lambda: functional.layer_norm(x, [n], gain, bias)
        case "row_sum", shape:
            x = floats(*shape)
            return lambda: x.sum(1)
        case "row_argmax", shape:
            x = floats(*shape)
            return lambda: x.argmax(1)
        case "row_cumsum", shape:
            x = floats(*shape)
            return lambda: x.cumsum(1)
        case "index_select", [rows, n, picks]:
            x, chosen = floats(rows, n), torch.randint(rows, (picks,), dtype=torch.int32, device="cuda")
            return lambda: x.index_select(0, chosen)
        case "total", [n]:
            x = floats(n)
            return lambda: x.sum()
        case "product", [rows, inner, columns]:
            x, y = floats(rows, inner), floats(inner, columns)
            return lambda: x @ y
        case "conv2d", [images, channels, side]:
            x, weights = floats(images, channels, side, side), floats(channels, channels, 3, 3)
            return lambda: functional.conv2d(x, weights)
        case "nearest", [points, centres, features]:
            x, y = floats(points, features), floats(centres, features)
            return lambda: torch.cdist(x, y).argmin(1)
        case "manhattan", shape:
            x = floats(*shape)
            return lambda: torch.cdist(x, x, p=1)
        case "embedding_bag", [rows, width, users, each]:
            table, items = floats(rows, width), torch.randint(rows, (users, each), dtype=torch.int32, device="cuda")
            return lambda: functional.embedding_bag(items, table, mode="sum")
        case "column_std", shape:
            x = floats(*shape)
            return lambda: x.std(0)
        case "attention", shape:
            q, k, v = (floats(1, *shape) for _ in range(3))
            return lambda: functional.scaled_dot_product_attention(q, k, v)
    return algorithm(operation, *sizes)


def seconds(run: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    run()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    print(torch.cuda.get_device_name(), flush=True)
    for line in sys.stdin:
        operation, rounds, *sizes = line.split()
        run = prepare(operation, [int(size) for size in sizes])
        times = [seconds(run) for _ in range(int(rounds) + 1)]
        print(statistics.median(times[1:]), flush=True)


main()
