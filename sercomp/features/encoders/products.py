"""Matrix products at each precision. On a CPU they go through oneDNN, which is twice as fast as MKL on AMD's."""

import os
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from sercomp.errors import SercompError
from sercomp.features.encoders.weights import Weights

# oneDNN and torch each keep a compiled kernel for every shape, and nearly every batch has a new length. At their
# default of 1,024 kernels that takes over a gigabyte.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "32")


def cpu_precisions() -> list[str]:
    """The precisions that this processor computes natively, the fastest first."""
    has = torch.cpu.get_capabilities() if torch.backends.mkldnn.is_available() else {}
    # oneDNN obeys this limit, and would emulate what it forbids.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    if limit in ("SSE41", "AVX", "AVX2", "AVX512_CORE"):
        has = {}
    int8 = ["int8"] if has.get("avx512_vnni") or has.get("avx_vnni") else []
    return int8 + ["bfloat16"] * bool(has.get("avx512_bf16") and not limit.endswith("VNNI")) + ["float32", "exact"]


def choose_precision(asked: str | None, device: torch.device) -> str:
    """The precision that was asked for, or else the fastest one that the device has."""
    offered = {"cpu": cpu_precisions(), "cuda": ["float16", "float32", "exact"]}.get(device.type, ["float32", "exact"])
    if asked and asked not in offered:
        raise SercompError(f"This {device.type} cannot compute in {asked}. Choose from: {', '.join(offered)}.")
    return asked or offered[0]


def as_matrix(weight: Tensor) -> Tensor:
    """A convolution's weights in the order of `patches`. A linear layer's stay as they are."""
    return weight.mT.flatten(1) if weight.ndim == 3 else weight


def patches(steps: Tensor, width: int, stride: int) -> Tensor:
    """A row for each place of a convolution over steps by channels, which makes it a matrix product."""
    return steps.unfold(0, width, stride).mT.flatten(1)


def project(rows: Tensor, *parts: Weights) -> list[Tensor]:
    """Each part's linear map of the rows."""
    if hasattr(parts[0].product, "quantised"):
        # Parts that take the same rows were calibrated on the same sample.
        quantised = parts[0].product.quantised(rows)
        return [part.product(*quantised) for part in parts]
    return [
        part.product(rows, part.optional("bias"))
        if part.product
        else multiply(rows, as_matrix(part.weight), part.optional("bias"))
        for part in parts
    ]


def linear(rows: Tensor, part: Weights) -> Tensor:
    return project(rows, part)[0]


def multiply(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """What ``functional.linear`` gives, up to rounding. Training and GPUs take the usual path."""
    is_plain = rows.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
    if is_plain and torch.backends.mkldnn.is_available():
        return functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(rows, weight, bias)


def float_product(matrix: Tensor) -> Callable[[Tensor, Tensor | None], Tensor]:
    """Multiplies at the precision of ``matrix``. Everything between two products stays in float32."""
    is_packed = matrix.is_cpu and torch.backends.mkldnn.is_available()
    weight = torch.ops.mkldnn._reorder_linear_weight(matrix, 128) if is_packed else matrix

    def product(rows: Tensor, bias: Tensor | None) -> Tensor:
        rows = rows.to(weight.dtype).contiguous()
        if is_packed:
            result = torch.ops.mkldnn._linear_pointwise(rows, weight, None, "none", [], "").float()
        else:
            result = functional.linear(rows, weight).float()
        return result if bias is None else result.add_(bias)

    return product
