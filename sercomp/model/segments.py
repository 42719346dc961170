"""Find the stretches of a recording that deserve an answer: all of a short clip, or each utterance of a long one."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from scipy import ndimage

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.speech import VAD_FRAME, load_detector, set_level, speech_mask, speech_probabilities, trim_silence
from sercomp.errors import AudioError

#: Models learn from single utterances, so nothing longer than this gets one answer.
LONGEST_SEGMENT_SECONDS = 15
_LONGEST = LONGEST_SEGMENT_SECONDS * SAMPLE_RATE
#: With the margins that speech keeps on both sides, a pause of about 0.6 s ends a segment.
_SHORTEST_GAP = round(0.2 * SAMPLE_RATE)
#: Speech this near to a block's end may go on in the next block.
_EDGE = SAMPLE_RATE
_SURE_PROBABILITY, _SURE_FRAMES = 0.9, 16
_CLEAR_SHARE, _BLURRED_SHARE, _SLOWED_SHARE, _LASTING_FRAMES = 0.85, 0.08, 0.23, 24


def holds_speech(waveform: np.ndarray) -> bool:
    """Whether the detector is sure for half a second, or hears speech in enough of the sound's energy.

    The audio path is lenient, because a corpus's clips are known to be speech: a cry, a bark or a mains hum can get
    through it. An unknown recording has to pass this test too.
    """
    try:
        sound = set_level(trim_silence(waveform))
    except AudioError:
        return False
    probabilities = load_detector().audio_forward(sound, SAMPLE_RATE)
    energy = np.add.reduceat(np.square(sound), np.arange(0, len(sound), VAD_FRAME))
    share = np.average(probabilities, weights=energy)
    if share >= _CLEAR_SHARE or (probabilities >= _SURE_PROBABILITY).sum() >= _SURE_FRAMES:
        return True
    # Echo and noise make the detector unsure. So does a sneeze, but that is soon over. Slowing the sound down brings
    # out a high voice, but also a baby or a dog, so it cannot count alone.
    is_lasting = (energy > energy.max() / 100).sum() >= _LASTING_FRAMES
    if not is_lasting or share < _BLURRED_SHARE:
        return False
    return bool(np.average(speech_probabilities(sound), weights=energy) >= _SLOWED_SHARE)


def speech_segments(blocks: Iterable[np.ndarray]) -> Iterator[tuple[float, float]]:
    """Yield the start and end, in seconds, of each utterance in consecutive blocks of 16 kHz samples.

    Memory holds one block and the unfinished utterance before it.
    """
    held, offset = np.empty(0, np.float32), 0
    for block in chain(blocks, [None]):
        held = held if block is None else np.concatenate([held, block])
        done = len(held) if block is None else max(len(held) - _EDGE, 0)
        for start, end in _utterances(held):
            if end > done:
                done = min(start, done)
                break
            if holds_speech(held[start:end]):
                yield (offset + start) / SAMPLE_RATE, (offset + end) / SAMPLE_RATE
        held, offset = held[done:], offset + done


def _utterances(waveform: np.ndarray) -> Iterator[tuple[int, int]]:
    if not len(waveform) or np.ptp(waveform) == 0:
        return
    mask = speech_mask(set_level(waveform - waveform.mean()))
    starts, ends = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).T
    short = np.flatnonzero(starts[1:] - ends[:-1] < _SHORTEST_GAP)
    for start, end in zip(np.delete(starts, short + 1).tolist(), np.delete(ends, short).tolist(), strict=True):
        while end - start > _LONGEST:
            cut = _quietest(waveform, start + _LONGEST // 3, min(start + _LONGEST, end - _LONGEST // 3))
            yield start, cut
            start = cut
        yield start, end


def _quietest(waveform: np.ndarray, first: int, last: int) -> int:
    """The middle of the quietest 130 ms between two samples: most often a breath or a gap between words."""
    return first + int(ndimage.uniform_filter1d(np.square(waveform[first:last]), 4 * VAD_FRAME).argmin())
