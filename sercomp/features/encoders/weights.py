"""A network's tensors: in its checkpoint's file, and as a tree of modules under the same names."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open

from sercomp.errors import SercompError


class Weights(torch.nn.Module):
    """A part of a network, with its tensors and smaller parts as attributes.

    Attributes:
        product: Stands in for ``weight`` once that is prepared for inference.
    """

    def __init__(self, owner: str, prefix: str = "") -> None:
        super().__init__()
        self._owner, self._prefix = owner, prefix
        self.product: Any = None

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_"):
                raise
            raise MissingWeight(f"{self._owner} lacks the weight {self._prefix}{name}.") from None

    def part(self, path: str) -> "Weights":
        """The part at a dotted path, which is added if it is new."""
        if not path:
            return self
        name, _, rest = path.partition(".")
        if name not in self._modules:
            self.add_module(name, Weights(self._owner, f"{self._prefix}{name}."))
        return getattr(self, name).part(rest)

    def add(self, name: str, weight: torch.nn.Parameter) -> None:
        path, _, leaf = name.rpartition(".")
        self.part(path).register_parameter(leaf, weight)

    def optional(self, name: str) -> Any:
        return self._parameters.get(name, self._modules.get(name, self._buffers.get(name)))

    def first(self, count: int) -> list["Weights"]:
        return [getattr(self, str(number)) for number in range(count)]


class MissingWeight(SercompError, AttributeError):
    """The checkpoint is incomplete."""


class StoredTensors(Mapping[str, torch.Tensor]):
    """The tensors of a safetensors file. Each is mapped on its own, so that memory holds only those in use."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with safe_open(path, "pt") as file:
                self._names = dict.fromkeys(file.keys())
        except SafetensorError as error:
            raise SercompError(f"{path} is damaged ({error}). Delete or replace that file.") from error

    def __getitem__(self, name: str) -> torch.Tensor:
        if name not in self._names:
            raise KeyError(name)
        with safe_open(self._path, "pt") as file:
            return file.get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
