"""Matrix products through oneDNN. Torch's default, MKL, runs at half its speed on recent AMD processors."""

import os

import torch
from torch.nn import functional

# oneDNN and torch each keep a compiled kernel for every shape, and nearly every clip has a new length. At their
# default of 1,024 kernels that takes over a gigabyte.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "32")


def linear(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """What ``functional.linear`` gives, up to rounding. Training, half precision and GPUs take the usual path."""
    is_plain = rows.is_cpu and rows.numel() and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
    if (
        is_plain
        and rows.dtype == torch.float32
        and torch.backends.mkldnn.is_available()
        and torch.backends.mkldnn.enabled
    ):
        return functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
    return functional.linear(rows, weight, bias)


class _Linear(torch.nn.Linear):
    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return linear(rows, self.weight, self.bias)


def with_fast_products(network: torch.nn.Module) -> torch.nn.Module:
    """Send every linear layer through `linear`. The weights and their names stay as they are."""
    for module in network.modules():
        if type(module) is torch.nn.Linear:
            module.__class__ = _Linear
    return network
