"""What real recordings do to speech: rooms, noise, telephones and codecs.

Every sound here is generated, so that recorded noises and rooms stay unheard for testing.
"""

import io

import numpy as np
import soundfile
import soxr
from scipy import ndimage, signal

from sercomp.audio.augment import add_noise, generated_noise, reverberate, telephone
from sercomp.audio.decode import SAMPLE_RATE

#: Sample rate, container, codec, and the range of its compression from 0 to 1.
CODECS = {
    "gsm": (8000, "WAV", "GSM610", None),
    "mu-law": (8000, "WAV", "ULAW", None),
    "mp3": (SAMPLE_RATE, "MP3", "MPEG_LAYER_III", (0.7, 0.99)),
    "opus": (SAMPLE_RATE, "OGG", "OPUS", (0.92, 1.0)),
}
_FFT_SIZE = 512


def degrade(speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Put speech through at least one of a room, noise at -3 to 15 dB, the telephone band and a codec."""
    chosen = np.zeros(4, bool)
    while not chosen.any():
        chosen = rng.random(4) < (0.3, 0.4, 0.2, 0.15)
    in_room, in_noise, by_telephone, compressed = chosen
    speech = reverberate(speech, varied_room(rng)) if in_room else speech
    speech = add_noise(speech, varied_noise(len(speech), rng), rng.triangular(-3, 0, 15), rng) if in_noise else speech
    speech = telephone(speech) if by_telephone else speech
    return through_codec(speech, rng.choice(list(CODECS)), rng) if compressed else speech


def varied_noise(n_samples: int, rng: np.random.Generator) -> np.ndarray:
    """Hiss or rumble with an uneven spectrum that may swell and beat, sometimes with a motor's drone or crackles."""
    noise, time = generated_noise(n_samples, rng), np.arange(n_samples) / SAMPLE_RATE
    noise = noise / noise.std()
    if rng.random() < 0.3:
        hertz = rng.uniform(50, 250) * (1 + 0.15 * np.sin(rng.uniform(0, 6) * time + rng.uniform(0, 6)))
        noise = 0.5 * noise + 2 * signal.sawtooth(2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE)
    if rng.random() < 0.25:
        clicks = (rng.random(n_samples) < rng.uniform(5, 60) / SAMPLE_RATE) * rng.laplace(0, 12, n_samples)
        noise = noise + signal.fftconvolve(clicks, rng.standard_normal(64) * np.logspace(0, -2, 64), "same")
    if rng.random() < 0.25:
        noise = noise * (1 + 0.7 * np.sin(2 * np.pi * rng.uniform(3, 25) * time))
    spectrum = signal.stft(noise, nperseg=_FFT_SIZE)[2]
    bels = rng.uniform(0, 0.4) * _smooth(len(spectrum), 15, rng)[:, None]
    bels = bels + rng.uniform(0, 0.2) * _smooth(spectrum.shape[1], 25, rng)
    return signal.istft(spectrum * 10**bels, nperseg=_FFT_SIZE)[1][:n_samples]


def varied_room(rng: np.random.Generator) -> np.ndarray:
    """A coloured response of 0.2 to 1.2 s whose treble dies first, with echoes at -6 to 14 dB of the direct sound."""
    decay_seconds, n_samples = rng.uniform(0.2, 1.2), round(1.2 * SAMPLE_RATE)
    hertz, time, spectrum = signal.stft(rng.standard_normal(n_samples), SAMPLE_RATE, nperseg=_FFT_SIZE)
    bels = -3 * time / decay_seconds * (1 + rng.uniform(0, 1.5) * hertz[:, None] / hertz[-1])
    echoes = signal.istft(spectrum * 10 ** (bels + 0.25 * _smooth(len(hertz), 6, rng)[:, None]), nperseg=_FFT_SIZE)[1]
    return np.concatenate([[1], echoes * 10 ** (rng.uniform(-6, 14) / 20) / np.linalg.norm(echoes)])


def through_codec(speech: np.ndarray, codec: str, rng: np.random.Generator) -> np.ndarray:
    rate, container, subtype, compression = CODECS[codec]
    samples, file = soxr.resample(speech, SAMPLE_RATE, rate), io.BytesIO()
    level = compression and rng.uniform(*compression)
    soundfile.write(
        file, 0.7 * samples / np.abs(samples).max(), rate, subtype, format=container, compression_level=level
    )
    file.seek(0)
    return soxr.resample(soundfile.read(file, 2 * len(samples), dtype="float32")[0], rate, SAMPLE_RATE)[: len(speech)]


def _smooth(n_points: int, width: float, rng: np.random.Generator) -> np.ndarray:
    """A random curve of about unit variance that changes over ``width`` points."""
    return ndimage.gaussian_filter1d(rng.standard_normal(n_points), width) * (2 * np.sqrt(np.pi) * width) ** 0.5
