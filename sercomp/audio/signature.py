"""A compact acoustic signature, by which a recording is known again after it was compressed, resampled or cut.

Each 40 ms gives 32 bits: the signs of random projections of the change in the spectrum's harmonics. Codecs keep
the harmonics, and no speaker repeats their course exactly. The level, the phase and the spectral envelope, which
carries the words, are not kept.

The pack and saved models hold signatures, so a change to `signature_of` makes theirs useless.
"""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from sercomp.audio.decode import Recording
from sercomp.folders import replacing

SIGNATURES_FILE = "signatures.npz"
NO_SIGNATURE = np.empty(0, np.uint32)
_NAMES = ("corpus", "id", "fingerprint")
_RATE, _WINDOW, _HOP = 4000, 1600, 160
#: 200 to 1,800 Hz, which even a telephone passes, and the 50 Hz over which the envelope is taken.
_BINS, _ENVELOPE_BINS = slice(80, 720), 21
#: From a hash, because NumPy's generators may change between versions.
_PROJECTIONS = np.frombuffer(hashlib.shake_128(b"sercomp").digest(640 * 32), np.int8).reshape(640, 32).astype("f4")
_QUIET_DB, _LEAST_CHANGE = 35, 0.01
#: A frame earns the correlation of its bits less the first number, and a copy earns the second in a run of frames.
#: The closest two takes in eight corpora, both by one speaker of TESS, earn about 8.
_TAKES_CORRELATION, _LEAST_SCORE = 0.3, 9.0
#: Different recordings may open with the same beep, so a run of under a second must be half of what lies side by side.
_LONGER_THAN_A_BEEP = 25
_MOST_HITS_PER_KEY, _MOST_NEIGHBOUR_ERRORS = 256, 19


def signature_of(recording: Recording) -> np.ndarray:
    """A 32-bit word per frame from the first sound to the last. A quiet or unchanging frame is 0."""
    samples = np.pad(soxr.resample(recording.samples, recording.rate, _RATE), _WINDOW)
    frames = sliding_window_view(samples, _WINDOW)[::_HOP] * np.hanning(_WINDOW).astype("f4")
    spectra = np.abs(fft.rfft(frames)[:, _BINS])
    power = np.square(spectra).sum(axis=1)
    harmonics = spectra / np.sqrt(power[:, None] + 1e-30)
    harmonics -= ndimage.uniform_filter1d(harmonics, _ENVELOPE_BINS, axis=1)
    change = np.diff(harmonics, axis=0)
    is_loud = np.minimum(power[1:], power[:-1]) > power.max() * 10 ** (-_QUIET_DB / 10)
    words = np.packbits(change @ _PROJECTIONS > 0, axis=1).view("<u4")[:, 0]
    return np.trim_zeros(words * (is_loud & (np.linalg.norm(change, axis=1) > _LEAST_CHANGE)))


class SignatureIndex:
    """Finds the signatures that share a stretch with another one, without trying every pair and offset.

    A frame is filed under three runs of 16 of its bits. Only an offset at which two frames share such a key, and
    their neighbours are alike too, is scored.
    """

    def __init__(self, signatures: Sequence[np.ndarray]) -> None:
        self._signatures, lengths = signatures, [len(signature) for signature in signatures]
        self._rows = np.repeat(np.arange(len(lengths)), lengths)
        self._starts = np.cumsum([0, *lengths])
        keys, frames, neighbours = _keys(np.concatenate([NO_SIGNATURE, *signatures]))
        order = np.argsort(keys)
        self._frames, self._neighbours = frames[order], neighbours[order]
        self._key_starts = np.cumsum([0, *np.bincount(keys, minlength=3 << 16)])

    def matches(self, signature: np.ndarray) -> Iterator[tuple[int, float]]:
        """Yield the position of each match, and the share of the longer of the two that matches."""
        keys, frames, neighbours = _keys(signature)
        first = self._key_starts[keys]
        counts = np.minimum(self._key_starts[keys + 1] - first, _MOST_HITS_PER_KEY)
        asked = np.repeat(np.arange(len(keys)), counts)
        hits = np.arange(len(asked)) + (first - np.cumsum(counts) + counts)[asked]
        is_alike = np.bitwise_count(neighbours[asked] ^ self._neighbours[hits]) <= _MOST_NEIGHBOUR_ERRORS
        found = self._frames[hits[is_alike]]
        rows = self._rows[found]
        offsets = found - self._starts[rows] - frames[asked[is_alike]]
        for row, offset in sorted(set(zip(rows.tolist(), offsets.tolist(), strict=True))):
            ours, theirs = signature[max(-offset, 0) :], self._signatures[row][max(offset, 0) :]
            overlap = min(len(ours), len(theirs))
            score, length = _best_run(ours[:overlap], theirs[:overlap])
            if score >= _LEAST_SCORE and length >= min(_LONGER_THAN_A_BEEP, overlap / 2):
                yield row, length / max(len(signature), len(self._signatures[row]))


def _keys(words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys of the sounding frames, and for each its frame and the 64 bits of the frames two before and after."""
    frames, padded = np.flatnonzero(words), np.pad(words, 2).astype(np.uint64)
    keys = [(words[frames] >> 8 * run & 0xFFFF) + (run << 16) for run in range(3)]
    return np.concatenate(keys), np.tile(frames, 3), np.tile(padded[frames] << 32 | padded[frames + 4], 3)


def _best_run(one: np.ndarray, other: np.ndarray) -> tuple[float, int]:
    """What the best run of frames earns, and its length. A frame that is quiet on either side earns nothing."""
    correlation = 1 - np.bitwise_count(one ^ other) / 16
    earned = np.cumsum((correlation - _TAKES_CORRELATION) * np.logical_and(one, other))
    end = (earned - np.minimum.accumulate(earned)).argmax()
    start = end - earned[end::-1].argmin()
    return earned[end] - earned[start], end - start


def joined(signatures: Sequence[np.ndarray]) -> np.ndarray:
    """Signatures as one array for a file: their number, their lengths, then their words."""
    return np.concatenate([np.array([len(signatures), *map(len, signatures)], np.uint32), *signatures])


def separated(array: np.ndarray) -> list[np.ndarray]:
    """Undo `joined`."""
    lengths, words = np.split(array[1:], array[:1])
    return np.split(words, np.cumsum(lengths))[:-1]


def read_signatures(path: Path) -> pd.DataFrame:
    """The ``corpus``, ``id``, ``fingerprint`` and ``signature`` of each clip in a pack's file."""
    with np.load(path) as stored:
        return pd.DataFrame({name: stored[name] for name in _NAMES} | {"signature": separated(stored["signature"])})


def write_signatures(path: Path, clips: pd.DataFrame) -> None:
    """Put these clips in a pack's file, in place of the earlier ones of their corpora."""
    if path.exists():
        earlier = read_signatures(path)
        clips = pd.concat([earlier[~earlier["corpus"].isin(clips["corpus"])], clips])
    clips = clips.sort_values("corpus", kind="stable")
    names = {name: clips[name].to_numpy(str) for name in _NAMES}
    with replacing(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, signature=joined(list(clips["signature"])), **names)
