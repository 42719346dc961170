"""Mix the channels of a recording into one, without losing a voice."""

import numpy as np

_LEVEL_FRAMES = 1024


def to_mono(channels: np.ndarray) -> np.ndarray:
    """Average a frames-by-channels array, or start from its loudest channel when the average is much weaker.

    That happens when a channel is dead, wired in opposite phase, or holds someone who says little. What the other
    channels hold beyond the loudest is then added, unless it is steady noise or 50 dB down.
    """
    if channels.shape[1] == 1:
        return channels[:, 0]
    energy = np.square(channels).sum(axis=0)
    average = channels.mean(axis=1)
    if not np.square(average).sum() < 0.3 * energy.max():
        return average
    loudest = channels[:, energy.argmax()]
    beyond = channels - np.outer(loudest, loudest @ channels / energy.max())
    levels = np.add.reduceat(np.square(beyond), np.arange(0, max(len(beyond) - _LEVEL_FRAMES, 1), _LEVEL_FRAMES))
    floor = np.maximum(30 * np.quantile(levels, 0.1, axis=0), 1e-5 * _LEVEL_FRAMES * energy.max() / len(channels))
    has_own_sound = levels.max(axis=0) > floor
    return loudest + beyond[:, has_own_sound].sum(axis=1) if has_own_sound.any() else np.ascontiguousarray(loudest)
