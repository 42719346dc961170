"""What the transformer encoders share: finding the weights, choosing layers and pooling frames."""

import hashlib
import re
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.utils import cached_file

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.encoder import POOLINGS, Encoder, EncoderChoice, block_names
from sercomp.features.encoders.products import with_fast_products
from sercomp.features.encoders.tuned import TuningRecord

#: Longer speech is encoded in equal windows. Whisper takes 30 s at most, and attention's cost is quadratic.
WINDOW_SECONDS = 25


class NeuralEncoder(Encoder):
    """A pretrained transformer that is run only as deep as its deepest chosen layer.

    Attributes:
        folder: The local folder that holds the weights.
        tuning: What the encoder was fine-tuned on, or None.
        n_layers: The layers of the whole pretrained model, also when a fine-tuned copy holds fewer.
    """

    def __init__(self, choice: EncoderChoice, config: Any) -> None:
        self.choice, self.config = choice, config
        self.tuning = TuningRecord.of(config)
        n_stored = config.num_hidden_layers
        self.n_layers: int = self.tuning.base_layers if self.tuning else n_stored
        self.layers = choice.layers or tuple(self.tuning.layers if self.tuning else [max(n_stored // 2, 1)])
        if wrong := [layer for layer in self.layers if not 0 <= layer <= n_stored]:
            raise SercompError(f"{choice.name} has no layer {wrong[0]}. Choose from 0 to {n_stored}.")
        self.depth = max(self.layers)
        self.device = torch.device(choice.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.blocks = block_names(self.layers, choice.pooling)
        weights = find_weights(choice.name)
        self.folder = weights.parent
        self.identity = {"architecture": config.model_type, "weights": weights_digest(weights)}
        if self.tuning:
            self.identity["fine_tuned"] = True
        self._network: torch.nn.Module | None = None
        self._loading = threading.Lock()

    @property
    def network(self) -> torch.nn.Module:
        """The network, loaded on first use so that a run from the cache never pays for it.

        Called on a one-dimensional waveform tensor, it returns a frames-by-features tensor for each layer
        from 0 to `depth`.
        """
        with self._loading:
            if self._network is None:
                with torch.inference_mode(False), quiet_transformers():
                    self._network = with_fast_products(self.load_network()).to(self.device).eval()
            return self._network

    @abstractmethod
    def load_network(self) -> torch.nn.Module:
        """Load the first `depth` layers."""

    def weights_changed(self) -> None:
        """Compute again whatever the network derived from its weights. Training calls this after each update."""

    def pooled(self, speech: np.ndarray) -> list[torch.Tensor]:
        """A vector per block, through which gradients can flow."""
        waveform = torch.tensor(speech, dtype=torch.float32, device=self.device)
        n_windows = -(-len(speech) // (WINDOW_SECONDS * SAMPLE_RATE))
        windows = [self.network(window) for window in waveform.tensor_split(n_windows)]
        return [
            pool(torch.cat([states[layer] for states in windows]), statistic)
            for layer in self.layers
            for statistic in POOLINGS[self.choice.pooling]
        ]

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        with torch.inference_mode():
            return {name: vector.cpu().numpy() for name, vector in zip(self.blocks, self.pooled(speech), strict=True)}


def pool(frames: torch.Tensor, statistic: str = "mean") -> torch.Tensor:
    """Summarise frames over time, after normalising each so that a few huge ones cannot dominate."""
    normalised = torch.nn.functional.layer_norm(frames, frames.shape[-1:])
    return normalised.mean(dim=0) if statistic == "mean" else normalised.std(dim=0, correction=0)


def find_weights(name: str) -> Path:
    """The weights file of a folder or hub name. One that is already downloaded needs no connection."""
    for on_disk, file_name in product((True, False), ("model.safetensors", "pytorch_model.bin")):
        try:
            with quiet_transformers():
                return Path(cached_file(name, file_name, local_files_only=on_disk))
        except (OSError, TypeError):
            continue
    raise SercompError(
        f"Found no model.safetensors or pytorch_model.bin for {name}. Check the connection, or give a "
        "folder that holds the weights as one file."
    )


def weights_digest(weights: Path) -> str:
    """A digest of the weights, because a hub name or a folder can change what it holds."""
    # The hub's cache names a large file by its SHA-256, which saves reading it.
    if re.fullmatch("blobs/[0-9a-f]{64}", "/".join(weights.resolve().parts[-2:])):
        return weights.resolve().name[:20]
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the report on the layers that were left unloaded on purpose."""
    log = transformers.utils.logging
    verbosity, had_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if had_bars:
            log.enable_progress_bar()
