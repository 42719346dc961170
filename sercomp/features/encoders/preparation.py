"""Fill a network from a checkpoint, at some precision. What is costly to prepare is kept on disk."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from sercomp.audio.synthesis import babble
from sercomp.features.cache import using_cache
from sercomp.features.encoders.int8 import Int8Product, quantise
from sercomp.features.encoders.network import Network
from sercomp.features.encoders.products import as_matrix, cpu_precisions, float_product, multiply
from sercomp.folders import replacing
from sercomp.threads import in_threads

_DERIVED = "derived"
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

    def matrix(path: str) -> Tensor:
        return as_matrix(tensors[large[path]]).to(device)

    floats = precision if precision != "int8" else "bfloat16" if "bfloat16" in cpu_precisions() else "float32"

    def load(path: str) -> None:
        if precision == "int8" and not re.fullmatch(network.delicate, path):
            network.stock.part(path).product = Int8Product(**load_file(kept / path))
        else:
            network.stock.part(path).product = float_product(matrix(path).to(getattr(torch, floats)))

    def load_all() -> None:
        network.use(load_file(kept / _DERIVED), is_exact=False)
        list(in_threads(load, large, torch.get_num_threads()))

    try:
        load_all()
    except (OSError, SafetensorError):
        _first_run(network, list(large), matrix, precision == "int8", kept)
        load_all()
    network.attention_dtype = None if floats == "float32" else getattr(torch, floats)


def _first_run(network: Network, paths: list[str], matrix: Callable[[str], Tensor], int8: bool, kept: Path) -> None:
    """Derive and calibrate in float32. Memory holds one matrix at a time, or a large model would not fit."""

    def product(path: str, calibrates: bool, rows: Tensor, bias: Tensor | None) -> Tensor:
        weight = matrix(path).float()
        if calibrates:
            _keep(quantise(weight, bias, rows), kept / path)
        return multiply(rows, weight, bias)

    for path in paths:
        network.stock.part(path).product = partial(product, path, False)
    _keep(network.derive(torch.float16), kept / _DERIVED)
    if int8:
        network.use(load_file(kept / _DERIVED), is_exact=False)
        for path in paths:
            network.stock.part(path).product = partial(product, path, True)
        deque(network([torch.tensor(babble()[: network.most_samples])]), maxlen=0)


def _keep(tensors: dict[str, Tensor], path: Path) -> None:
    with using_cache(path), replacing(path) as scratch:
        try:
            save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, scratch)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _needed_names(network: Network, stored_names: list[str]) -> dict[str, str]:
    """The name in the checkpoint of each weight that is needed. Heads, decoders and deeper layers are not."""
    prefixed = {name[found.end() :]: name for name in stored_names if (found := re.match(network.prefix, name))}
    needed = {}
    for name, stored in (prefixed or dict(zip(stored_names, stored_names, strict=True))).items():
        layer = re.match(r"(?:encoder\.)?layers\.(\d+)", name)
        if not _UNUSED.match(name) and not (layer and int(layer[1]) >= network.depth):
            needed[re.sub(r"\.weight_[gv]$", lambda old: _WEIGHT_NORM[old[0]], name)] = stored
    return needed
