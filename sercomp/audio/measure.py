"""Plain measurements of a clip as it lies on disk, before any preprocessing."""

from typing import Any

import numpy as np

from sercomp.audio.decode import Recording, read_channels, to_mono

#: Fewer samples than this at the peak are a natural crest.
_FEWEST_CLIPPED = 10


def measure(
    path: str, start: float | None = None, end: float | None = None, channel: float | None = None
) -> dict[str, Any]:
    """A clip's fingerprint, format, rate, channels, seconds, level and peak in dBFS, and clipped share."""
    channels, stream = read_channels(path, start, end, channel)
    recording = Recording(to_mono(channels), stream.rate)
    centred = recording.samples - recording.samples.mean()
    level, peak = np.sqrt(np.square(centred).mean()), np.abs(centred).max()
    # Measured from the clip's own peak, because audio is often turned down after it has clipped.
    sizes = np.abs(channels)
    at_peak = np.count_nonzero(sizes > 0.999 * sizes.max())
    return {
        "fingerprint": recording.fingerprint(),
        "format": stream.format,
        "rate": stream.rate,
        "channels": stream.n_channels,
        "seconds": recording.seconds,
        "level_dbfs": float(20 * np.log10(max(level, 1e-10))),
        "peak_dbfs": float(20 * np.log10(max(peak, 1e-10))),
        "clipped_share": at_peak / sizes.size if at_peak >= _FEWEST_CLIPPED else 0.0,
    }
