"""Tell a recording with different speech on its channels, such as a call, from ordinary stereo.

One voice reaches two microphones at a steady difference in level, whatever the panning, delay, phase or room. With a
voice on each channel, first one channel leads and then the other, or they share neither syllables nor pitch.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

import numpy as np
from scipy import fft, ndimage, signal

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import VAD_FRAME, load_detector, set_level

#: Reads the recording anew, as frames-by-channels blocks at 16 kHz. All but the last are whole detector frames.
Blocks = Callable[[], Iterable[np.ndarray]]
#: The edges of bands within what a telephone carries, as bins of a frame's spectrum.
_BANDS = np.geomspace(250, 3500, 7).astype(int) * VAD_FRAME // SAMPLE_RATE
_RANGE_DB, _ABOVE_NOISE_DB = 70, 8
#: A room's echo of a sound falls at least this quickly from frame to frame.
_ECHO_DB = np.concatenate([[0, 0], -1.5 * np.arange(24)])
_SUSTAINED_FRAMES, _MARGIN_FRAMES = 5, 7
#: The bins from 100 to 2,000 Hz, in which a voice's harmonics stand apart.
_HARMONICS = slice(3, 64)
_DIFFERENT_SWING_DB, _SAME_LIKENESS = 14, 0.5


def voices(blocks: Blocks) -> dict[int | None, np.ndarray | None]:
    """The channels to answer, counted from 1, each with a mask of the frames that are no crosstalk from another.

    The channel None is the mix of all, and the mask None is every frame.
    """
    levels, harmonic_likeness = _spectra(blocks())
    loudness = levels.max(axis=2)
    sounding = loudness > np.quantile(loudness, 0.05, axis=1, keepdims=True) + _ABOVE_NOISE_DB
    if not any(_differ(levels, harmonic_likeness, sounding, *pair) for pair in combinations(range(len(levels)), 2)):
        return {None: None}

    speaking = sounding & np.concatenate([[_heard(channel) for channel in block.T] for block in blocks()], axis=1)
    loudest_first = np.argsort(-np.power(10, loudness / 10).sum(axis=1, where=speaking), kind="stable")
    with_speech = [int(channel) for channel in loudest_first if speaking[channel].sum() >= _SUSTAINED_FRAMES]
    kept: list[int] = []
    for channel in with_speech:
        if all(_differ(levels, harmonic_likeness, speaking, channel, other) for other in kept):
            kept.append(channel)
    if len(kept) > 1:
        return {channel + 1: _own_frames(levels, speaking, channel, kept) for channel in sorted(kept)}
    # In the mix, noise or music on the other channels would only cover the voice.
    return {kept[0] + 1 if kept and len(with_speech) < len(levels) else None: None}


def without_crosstalk(blocks: Iterable[np.ndarray], channel: int, own: np.ndarray | None) -> Iterator[np.ndarray]:
    """One channel of the blocks, silent outside its own frames."""
    first = 0
    for block in blocks:
        samples, n_frames = block[:, channel - 1], -(-len(block) // VAD_FRAME)
        yield samples if own is None else samples * np.repeat(own[first : first + n_frames], VAD_FRAME)[: len(block)]
        first += n_frames


def _spectra(blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Decibels by channel, frame and band, and the correlation between each two channels' harmonics."""
    levels, products = [], []
    for block in blocks:
        frames = np.pad(block.T, ((0, 0), (0, -len(block) % VAD_FRAME))).reshape(block.shape[1], -1, VAD_FRAME)
        sizes = np.abs(fft.rfft(frames * signal.get_window("hann", VAD_FRAME).astype(np.float32)))
        levels.append(10 * np.log10(np.add.reduceat(np.square(sizes), _BANDS, axis=2)[:, :, :-1] + 1e-20))
        harmonics = np.sqrt(sizes[:, :, _HARMONICS])
        harmonics -= ndimage.uniform_filter1d(harmonics, 7)
        harmonics -= harmonics.mean(axis=1, keepdims=True)
        products.append(np.tensordot(harmonics, harmonics, axes=([1, 2], [1, 2])))
    decibels, covariance = np.concatenate(levels, axis=1), np.sum(products, axis=0, dtype=float)
    spread = np.sqrt(covariance.diagonal()) + 1e-12
    return np.maximum(decibels, decibels.max() - 1.5 * _RANGE_DB), covariance / np.outer(spread, spread)


def _heard(waveform: np.ndarray) -> np.ndarray:
    if not np.ptp(waveform):
        return np.zeros(-(-len(waveform) // VAD_FRAME), bool)
    return load_detector().audio_forward(set_level(waveform - waveform.mean()), SAMPLE_RATE) >= 0.5


def _lead(levels: np.ndarray, channel: int, other: int) -> np.ndarray:
    """By how many decibels a channel lastingly exceeds, in each frame, another channel and any echo of it."""
    floor = levels[other].max() - _RANGE_DB
    echo = np.maximum(levels[other], floor)
    padded = np.pad(echo, ((len(_ECHO_DB), 2), (0, 0)), constant_values=floor)
    for age, fall in enumerate(_ECHO_DB):
        first = len(_ECHO_DB) + 2 - age
        echo = np.maximum(echo, padded[first : first + len(echo)] + np.float32(fall))
    weights = np.power(10, (levels[channel] - levels[channel].max(axis=1, keepdims=True)) / 20)
    return ndimage.median_filter(np.average(levels[channel] - echo, axis=1, weights=weights), _SUSTAINED_FRAMES)


def _greatest_lead(levels: np.ndarray, active: np.ndarray, channel: int, other: int) -> float:
    leads = np.sort(_lead(levels, channel, other)[active[channel]])
    return float(leads[-max(_SUSTAINED_FRAMES, len(leads) // 500)]) if len(leads) >= _SUSTAINED_FRAMES else -np.inf


def _differ(levels: np.ndarray, harmonic_likeness: np.ndarray, active: np.ndarray, one: int, other: int) -> bool:
    """Whether two channels hold different sounds. Their gains cancel in the sum of their leads."""
    swing = _greatest_lead(levels, active, one, other) + _greatest_lead(levels, active, other, one)
    likeness = _onset_likeness(levels[one], levels[other]) + harmonic_likeness[one, other]
    return bool(swing > _DIFFERENT_SWING_DB or likeness < _SAME_LIKENESS)


def _onset_likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation between two channels' rises in level, at the best delay of up to two frames."""
    rises = [np.maximum(level[2:] - level[:-2], 0) for level in (np.maximum(x, x.max() - 40) for x in (one, other))]
    first, second = (rise - rise.sum(axis=0) / max(len(rise), 1) for rise in rises)
    best = max(np.vdot(np.roll(first, delay, axis=0), second) for delay in range(-2, 3))
    return float(best / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _own_frames(levels: np.ndarray, speaking: np.ndarray, channel: int, kept: list[int]) -> np.ndarray:
    """Mark the frames in and near which a channel is well above what the others leak into it."""
    own = np.ones(levels.shape[1], bool)
    for other in set(kept) - {channel}:
        leak = -_greatest_lead(levels, speaking, other, channel)
        swing = _greatest_lead(levels, speaking, channel, other) - leak
        own &= _lead(levels, channel, other) > leak + min(0.4 * swing, 20)
    return ndimage.maximum_filter1d(own, 2 * _MARGIN_FRAMES + 1)
