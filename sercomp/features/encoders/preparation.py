"""Fill a network from a checkpoint, at some precision. What is costly to prepare is kept on disk."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from sercomp.audio.synthesis import babble
from sercomp.features.encoders.network import Network
from sercomp.features.encoders.products import as_matrix, cpu_precisions, float_product, multiply
from sercomp.features.encoders.weights import kept_on_disk
from sercomp.threads import in_threads

#: Only pretraining's masking, and what follows the last layer, use these.
_UNUSED = re.compile(r"masked_spec_embed|adapter\.|intermediate_ffn\.|.*num_batches_tracked")
_FIXED = re.compile(r"embed_positions\.weight|.*running_(mean|var)")
_WEIGHT_NORM = {".weight_g": ".parametrizations.weight.original0", ".weight_v": ".parametrizations.weight.original1"}


def prepare(network: Network, tensors: Mapping[str, Tensor], precision: str, device: torch.device, kept: Path) -> None:
    """Give an empty network its weights. Only at ``exact`` precision are all of them parameters, to be trained."""
    large = {}
    for name, stored in _needed_names(network, list(tensors)).items():
        path, _, leaf = name.rpartition(".")
        if precision != "exact" and leaf == "weight" and re.fullmatch(network.products, path):
            large[path] = stored
        else:
            tensor = tensors[stored].to(device, torch.float32, copy=True)
            network.stock.add(name, torch.nn.Parameter(tensor, not _FIXED.fullmatch(name)))
    if precision == "exact":
        return network.use(network.derive(), is_exact=True)

    from sercomp.features.encoders.int8 import Int8Product, quantise

    def matrix(path: str) -> Tensor:
        return as_matrix(tensors[large[path]]).to(device)

    def first_run() -> dict[str, Tensor]:
        """Runs in float32, reading each matrix only while it is needed, or a large model would not fit in memory."""
        int8: dict[str, Tensor] = {}

        def product(path: str, calibrates: bool, rows: Tensor, bias: Tensor | None) -> Tensor:
            weight = matrix(path).float()
            if calibrates:
                int8.update({f"{path}/{name}": part for name, part in quantise(weight, bias, rows).items()})
            return multiply(rows, weight, bias)

        for path in large:
            network.stock.part(path).product = partial(product, path, False)
        derived = {name: tensor.half() for name, tensor in network.derive().items()}
        if precision == "int8":
            network.use(derived, is_exact=False)
            for path in large:
                network.stock.part(path).product = partial(product, path, True)
            list(network([torch.tensor(babble()[: network.most_samples])]))
        return derived | int8

    ready = kept_on_disk(kept.with_suffix(".safetensors"), first_run)
    network.use({name: ready[name] for name in ready if "/" not in name}, is_exact=False)
    if precision == "float16" or (precision != "float32" and "bfloat16" in cpu_precisions()):
        network.attention_dtype = torch.float16 if precision == "float16" else torch.bfloat16

    def load(path: str) -> None:
        own = {name.partition("/")[2]: ready[name] for name in ready if name.startswith(f"{path}/")}
        product = Int8Product(**own) if own else float_product(matrix(path).to(getattr(torch, precision)))
        network.stock.part(path).product = product

    list(in_threads(load, large, torch.get_num_threads()))


def _needed_names(network: Network, stored_names: list[str]) -> dict[str, str]:
    """The name in the checkpoint of each weight that is needed. Heads, decoders and deeper layers are not."""
    prefixed = {name[found.end() :]: name for name in stored_names if (found := re.match(network.prefix, name))}
    needed = {}
    for name, stored in (prefixed or dict(zip(stored_names, stored_names, strict=True))).items():
        layer = re.match(r"(?:encoder\.)?layers\.(\d+)", name)
        if not _UNUSED.match(name) and not (layer and int(layer[1]) >= network.depth):
            needed[re.sub(r"\.weight_[gv]$", lambda old: _WEIGHT_NORM[old[0]], name)] = stored
    return needed
