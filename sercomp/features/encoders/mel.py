"""Mel filter banks. Those of librosa and transformers take seconds to import."""

from functools import cache

import numpy as np
import torch

from sercomp.audio.decode import SAMPLE_RATE


@cache
@torch.inference_mode(False)
def mel_filters(style: str, n_bands: int, fft_size: int) -> torch.Tensor:
    """Triangles as bands by frequencies: Slaney's, of equal area, or Kaldi's, which are straight on the Mel scale."""
    axis = np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    if style == "kaldi":
        axis = np.log1p(axis / 700)
        edges, gain = np.linspace(np.log1p(20 / 700), axis[-1], n_bands + 2), np.ones(n_bands)
    else:
        # Linear for the 15 Mels up to 1 kHz, and from there a factor of 6.4 in 27 Mels.
        mels = np.linspace(0, 15 + 27 * np.log(axis[-1] / 1000) / np.log(6.4), n_bands + 2)
        edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
        gain = 2 / (edges[2:] - edges[:-2])
    triangles = [np.interp(axis, edges[band : band + 3], (0, gain[band], 0)) for band in range(n_bands)]
    return torch.tensor(np.array(triangles), dtype=torch.float32)
