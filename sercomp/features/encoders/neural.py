"""What the transformer encoders share: choosing layers, loading a network at some precision, and pooling frames."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.cache import cache_key
from sercomp.features.encoder import CHOSEN_LAYERS, POOLINGS, Encoder, EncoderChoice, Vectors, block_names, span_of
from sercomp.features.encoders import products
from sercomp.features.encoders.checkpoint import Checkpoint
from sercomp.features.encoders.network import Network
from sercomp.features.encoders.preparation import prepare
from sercomp.features.encoders.tuned import TuningRecord
from sercomp.features.encoders.weights import Weights
from sercomp.folders import cache_folder

#: How much speech shares a product. On a CPU the rounding of floats depends on the number of rows, so that clips
#: would change each other's features.
_BATCH_SECONDS = {"int8": 10, "float16": 120}


class NeuralEncoder(Encoder):
    """A pretrained transformer that is run only as deep as its deepest chosen layer.

    Attributes:
        tuning: What the encoder was fine-tuned on, or None.
        n_layers: The layers of the whole pretrained model, also when a fine-tuned copy holds fewer.
    """

    kind: type[Network]
    depth_setting, width_setting = "num_hidden_layers", "hidden_size"

    def __init__(self, choice: EncoderChoice, checkpoint: Checkpoint) -> None:
        self.choice, self.checkpoint, self.config = choice, checkpoint, checkpoint.config
        self.tuning = TuningRecord.of(self.config)
        n_stored = self.config[self.depth_setting]
        self.n_layers: int = self.tuning.base_layers if self.tuning else n_stored
        usual = self.tuning.layers if self.tuning else CHOSEN_LAYERS.get(choice.name, [max(n_stored // 2, 1)])
        self.layers = choice.layers or tuple(usual)
        self._pooled_layers = {number for layer in self.layers for number in span_of(layer)}
        if wrong := [number for number in self._pooled_layers if not 0 <= number <= n_stored]:
            raise SercompError(f"{choice.name} has no layer {max(wrong)}. Choose from 0 to {n_stored}.")
        self.depth = max(self._pooled_layers)
        self.device = torch.device(choice.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.precision = products.choose_precision(choice.precision, self.device)
        self.blocks = block_names(self.layers, choice.pooling)
        self.identity = {"architecture": self.config["model_type"], "weights": checkpoint.digest()}
        self.identity |= ({"fine_tuned": True} if self.tuning else {}) | self.front_end()
        self.clips_at_once = 32 if self.device.type == "cuda" else 8
        self._networks: dict[str, Network] = {}
        self._loading = threading.Lock()
        # Threads may share a CPU, but they crash Apple's GPU driver.
        self._running: Any = nullcontext() if self.device.type == "cpu" else threading.Lock()

    def front_end(self) -> dict[str, Any]:
        """What decides the features besides the weights. The network finds it in its ``config``."""
        return {}

    @property
    def network(self) -> Network:
        """The exact network, whose weights can be trained."""
        return self._network_at("exact")

    def weights_changed(self) -> None:
        """Encode with the trained network from now on. Training calls this after each update."""
        self.precision = "exact"
        self.network.use(self.network.derive(), is_exact=True)

    def pooled(self, speeches: Sequence[np.ndarray], network: Network) -> list[list[torch.Tensor]]:
        """For each clip a vector per block, through which gradients can flow."""
        waveforms = [torch.tensor(speech, dtype=torch.float32, device=self.device) for speech in speeches]
        windows = [waveform.tensor_split(-(-len(waveform) // network.most_samples)) for waveform in waveforms]
        statistics, by_layer = POOLINGS[self.choice.pooling], {}
        for number, states in network([window for clip in windows for window in clip]):
            if number in self._pooled_layers:
                remaining = iter(states)
                clips = [torch.cat([next(remaining) for _ in clip]) for clip in windows]
                by_layer[number] = torch.stack([torch.stack([pool(c, name) for name in statistics]) for c in clips])
        spans = [sum(by_layer[number] for number in span) / len(span) for span in map(span_of, self.layers)]
        return [list(vectors) for vectors in torch.cat(spans, dim=1)]  # type: ignore[arg-type]

    def encode(self, speech: np.ndarray) -> Vectors:
        return next(self.encode_each([speech]))

    def encode_each(self, speeches: Sequence[np.ndarray]) -> Iterator[Vectors]:
        room = _BATCH_SECONDS.get(self.precision, 0) * SAMPLE_RATE
        while speeches:
            n_clips = max(int((np.cumsum([len(speech) for speech in speeches]) <= room).sum()), 1)
            network = self._network_at(self.precision)
            with self._running, torch.inference_mode():
                clips = [[v.cpu().numpy() for v in clip] for clip in self.pooled(speeches[:n_clips], network)]
            yield from (dict(zip(self.blocks, vectors, strict=True)) for vectors in clips)
            speeches = speeches[n_clips:]

    def _network_at(self, precision: str) -> Network:
        """Loaded on first use, so that a run from the cache never pays for it."""
        with self._loading, torch.inference_mode(False), torch.no_grad():
            if precision not in self._networks:
                is_whole, settings = self.depth == self.n_layers, self.config | self.identity
                network = self.kind(Weights(self.choice.name), settings, self.depth, is_whole)
                key = cache_key({"encoder": self.identity, "depth": self.depth} | self.implementation())
                prepare(network, self.checkpoint.tensors(), precision, self.device, cache_folder() / "encoders" / key)
                self._networks[precision] = network
            return self._networks[precision]


def pool(frames: torch.Tensor, statistic: str = "mean") -> torch.Tensor:
    """Summarise frames over time, after normalising each so that a few huge ones cannot dominate."""
    normalised = torch.nn.functional.layer_norm(frames, frames.shape[-1:])
    return normalised.mean(dim=0) if statistic == "mean" else normalised.std(dim=0, correction=0)
