"""What the networks share. Each is defined once, and serves inference at every precision and fine-tuning.

The frames of a batch's clips are packed end to end, with no padding, and only attention looks at one clip at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import unknown_name
from sercomp.features.encoders.products import linear
from sercomp.features.encoders.weights import Weights

#: Each layer's number, and its frames for every clip.
States = Iterator[tuple[int, Sequence[Tensor]]]
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "gelu_new": partial(functional.gelu, approximate="tanh"),
    "relu": functional.relu,
    "silu": functional.silu,
    "swish": functional.silu,
}


class Network(torch.nn.Module):
    """The first ``depth`` layers of a pretrained model. Called on waveforms, it yields `States` from layer 0 on.

    Attributes:
        stock: The weights, named as transformers names them.
        is_whole: Whether these are all the model's layers, so that its final normalisation applies.
    """

    #: Patterns of weights' names: what a checkpoint puts before them, and which are those of large products.
    prefix: str
    products: str
    #: The products among those that 8 bits would spoil.
    delicate = ""
    heads_setting = "num_attention_heads"
    attention_dtype: torch.dtype | None = None

    def __init__(self, stock: Weights, config: dict[str, Any], depth: int, is_whole: bool) -> None:
        super().__init__()
        self.stock, self.config, self.depth, self.is_whole = stock, config, depth, is_whole

    @property
    def most_samples(self) -> int:
        """Longer speech is encoded in equal windows, because attention's cost is quadratic."""
        return 25 * SAMPLE_RATE

    def derive(self, dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
        """What follows from the weights and is too costly to compute for every batch."""
        return {}

    def use(self, derived: dict[str, Tensor], is_exact: bool) -> None:
        """Take what `derive` gave."""

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
        """One clip's attention. ``bias`` is added to its scores, as heads by queries by keys."""
        n_heads, dtype = self.config[self.heads_setting], self.attention_dtype or queries.dtype
        q, k, v = (split_heads(frames.to(dtype), n_heads) for frames in (queries, keys, values))
        bias = None if bias is None else bias.to(dtype)
        if dtype == torch.bfloat16 and self.attention_dtype:
            # The fused kernel goes through MKL, which gains nothing from bfloat16.
            scores = (q @ k.mT).mul_(q.shape[-1] ** -0.5)
            attended = (scores if bias is None else scores.add_(bias)).softmax(dim=-1) @ v
        else:
            attended = functional.scaled_dot_product_attention(
                q[None], k[None], v[None], bias if bias is None else bias[None]
            )[0]
        return attended.transpose(0, 1).to(queries.dtype, memory_format=torch.contiguous_format).flatten(1)

    def norm(self, frames: Tensor, part: Weights) -> Tensor:
        eps = self.config.get("layer_norm_eps", 1e-5)
        return functional.layer_norm(frames, frames.shape[-1:], part.weight, part.bias, eps)

    def feed_forward(self, block: Weights, frames: Tensor) -> Tensor:
        return linear(self.activation("hidden_act")(linear(frames, block.intermediate_dense)), block.output_dense)

    def activation(self, setting: str) -> Callable[[Tensor], Tensor]:
        if (name := self.config.get(setting, "gelu")) not in _ACTIVATIONS:
            raise unknown_name("activation", name, _ACTIVATIONS)
        return _ACTIVATIONS[name]


def split_heads(frames: Tensor, n_heads: int) -> Tensor:
    """From frames by features to the shape that attention takes: heads by frames by a head's features."""
    return frames.unflatten(1, (n_heads, -1)).transpose(0, 1)


def per_clip(work: Callable[..., Tensor], lengths: list[int], *packed: Tensor) -> Tensor:
    """Apply ``work`` to each clip's part of some packed frames, and pack the results."""
    return torch.cat([work(*parts) for parts in zip(*(frames.split(lengths) for frames in packed), strict=True)])
