"""Which rows real speech gets, on one channel and on several."""

import numpy as np
import pytest
from scipy import signal

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.model.rows import rows_of


def laid_out(voices, seconds, *turns):
    """A channel on which voice ``n`` starts at each ``(time, n)``."""
    channel = np.zeros(seconds * SAMPLE_RATE)
    for time, n in turns:
        channel[time * SAMPLE_RATE :][: len(voices[n])] = voices[n] / 3
    return channel


def in_room(sound, seed):
    response = np.random.default_rng(seed).normal(size=6000) * np.exp(-np.arange(6000) / 900)
    return signal.fftconvolve(sound, response / np.linalg.norm(response) / 2)[: len(sound)]


def hiss(like):
    return np.random.default_rng(0).normal(0, 0.05, len(like))


ORDINARY = {
    "duplicated": lambda x: [x, x],
    "panned": lambda x: [x, x / 10],
    "opposite phase": lambda x: [x, -x],
    "spaced": lambda x: [x + in_room(x, 0), np.roll(x, 60) / 2 + in_room(x, 1)],
    "dead": lambda x: [0 * x, x],
    "noise": lambda x: [hiss(x), x / 10],
    "5.1": lambda x: [x / 4, x / 4, x, 0 * x, in_room(x, 0) / 4, in_room(x, 1) / 4],
}
CALLS = {
    "apart": lambda a, b: [a, b],
    "unequal": lambda a, b: [a, b / 50],
    "crosstalk": lambda a, b: [a + np.roll(b, 50) / 6, b + np.roll(a, 50) / 6],
    "among others": lambda a, b: [a, b, 0 * a, a / 2],
}


@pytest.mark.parametrize("name", ORDINARY)
@pytest.mark.parametrize(("seconds", "starts"), [(4, [0]), (16, [1, 9])])
def test_ordinary_stereo_is_answered_once(voices, write, name, seconds, starts):
    sound = laid_out(voices, seconds, *zip(starts, range(2), strict=False))
    rows = rows_of(write("a.wav", np.column_stack(ORDINARY[name](sound))))
    assert [row.start for row in rows] == pytest.approx(starts, abs=0.4)
    assert not any(row.note or row.is_one_of_several for row in rows)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("seconds", "left", "right"), [(7, [0], [4]), (36, [1, 10, 31], [5])])
def test_a_call_is_answered_channel_by_channel(voices, write, name, seconds, left, right):
    a, b = laid_out(voices, seconds, *zip(left, range(3), strict=False)), laid_out(voices, seconds, (right[0], 3))
    rows = rows_of(write("a.wav", np.column_stack(CALLS[name](a, b))))
    assert len(rows) == len(left + right)
    assert all(row.is_one_of_several for row in rows)
    for channel, starts in {1: left, 2: right}.items():
        assert [row.start for row in rows if row.channel == channel] == pytest.approx(starts, abs=0.4)


@pytest.mark.parametrize("seconds", [4, 16])
def test_people_who_speak_at_once_get_a_row_each(voices, write, seconds):
    sound = np.column_stack([np.roll(laid_out(voices, seconds, (0, n)), 2500 * n) for n in (0, 2, 4)])
    assert sorted(row.channel for row in rows_of(write("a.wav", sound))) == [1, 2, 3]


def test_speech_before_a_fault_keeps_its_rows(voices, write):
    path = write("a.flac", 1, voices[0], 35, *voices)
    path.write_bytes(path.read_bytes()[:-20_000])
    first, *_, last = rows_of(path)
    assert (first.start, first.note) == (pytest.approx(1, abs=0.4), "")
    assert "corrupt" in last.note
