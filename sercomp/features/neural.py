"""What the transformer encoders share: finding the weights, choosing layers and pooling frames."""

import hashlib
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.utils import cached_file

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.encoder import POOLINGS, Encoder, EncoderChoice, block_names

#: Longer speech is encoded in equal windows. Whisper takes 30 s at most, and attention's cost is quadratic.
WINDOW_SECONDS = 25


class NeuralEncoder(Encoder):
    """A pretrained transformer that is run only as deep as its deepest chosen layer."""

    def __init__(self, choice: EncoderChoice, config: Any) -> None:
        self.choice, self.config = choice, config
        self.n_layers: int = config.num_hidden_layers
        self.layers = choice.layers or (max(self.n_layers // 2, 1),)
        if wrong := [layer for layer in self.layers if not 0 <= layer <= self.n_layers]:
            raise SercompError(f"{choice.name} has no layer {wrong[0]}. Choose from 0 to {self.n_layers}.")
        self.depth = max(self.layers)
        self.device = torch.device(choice.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.blocks = block_names(self.layers, choice.pooling)
        self.identity = {"architecture": config.model_type, "weights": weights_digest(choice.name)}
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
                    self._network = self.load_network().to(self.device).eval()
            return self._network

    @abstractmethod
    def load_network(self) -> torch.nn.Module:
        """Load the first `depth` layers."""

    def encode(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        network = self.network
        with torch.inference_mode():
            waveform = torch.tensor(speech, dtype=torch.float32, device=self.device)
            n_windows = -(-len(speech) // (WINDOW_SECONDS * SAMPLE_RATE))
            windows = [network(window) for window in waveform.tensor_split(n_windows)]
            vectors = [
                pool(torch.cat([states[layer] for states in windows]), statistic).cpu().numpy()
                for layer in self.layers
                for statistic in POOLINGS[self.choice.pooling]
            ]
        return dict(zip(self.blocks, vectors, strict=True))


def pool(frames: torch.Tensor, statistic: str = "mean") -> torch.Tensor:
    """Summarise frames over time, after normalising each so that a few huge ones cannot dominate."""
    normalised = torch.nn.functional.layer_norm(frames, frames.shape[-1:])
    return normalised.mean(dim=0) if statistic == "mean" else normalised.std(dim=0, correction=0)


def weights_digest(name: str) -> str:
    """A digest of the weights, because a hub name or a folder can change what it holds."""
    for file_name in ("model.safetensors", "pytorch_model.bin"):
        try:
            with quiet_transformers():
                weights = Path(cached_file(name, file_name))
        except (OSError, TypeError):
            continue
        with weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:20]
    raise SercompError(
        f"Found no model.safetensors or pytorch_model.bin for {name}. Check the connection, or give a "
        "folder that holds the weights as one file."
    )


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
