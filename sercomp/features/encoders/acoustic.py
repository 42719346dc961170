"""A hand-crafted set from librosa: statistics of MFCCs, pitch, energy and the spectrum's shape."""

import numpy as np
from librosa import autocorrelate, feature, filters, power_to_db, stft, util, yin

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.handcrafted import HandCraftedEncoder

_FFT_SIZE = 512
_HOP = 160
_N_MFCC = 13
_PITCH_FRAME = 800
_PITCH_RANGE_HZ = (60, 800)
#: A frame is voiced when it correlates at least this well with itself one pitch period later.
_VOICED_ABOVE = 0.5
_PERCENTILES = (10, 50, 90)
_STATISTICS = ("mean", "std", *(f"p{percentile}" for percentile in _PERCENTILES), "change")


class LibrosaEncoder(HandCraftedEncoder):
    """Six statistics of each of 27 contours."""

    libraries = ("librosa",)

    def __init__(self, choice: EncoderChoice) -> None:
        super().__init__(choice)
        self.identity = {"architecture": "librosa", "set": 1}
        self._mel_filters = filters.mel(sr=SAMPLE_RATE, n_fft=_FFT_SIZE, n_mels=40)
        # This first call also finishes librosa's lazy imports, before threads can race for them.
        contours = self.contours(harmonic_buzz())
        self.feature_names = [f"{contour}.{statistic}" for contour in contours for statistic in _STATISTICS]

    def contours(self, speech: np.ndarray) -> dict[str, np.ndarray]:
        """Each descriptor's value every 10 ms. Pitch, in semitones above 55 Hz, has only the voiced frames."""
        magnitude = np.abs(stft(speech, n_fft=_FFT_SIZE, hop_length=_HOP))
        mfcc = feature.mfcc(S=power_to_db(self._mel_filters @ np.square(magnitude)), n_mfcc=_N_MFCC)
        contrast = feature.spectral_contrast(S=magnitude, sr=SAMPLE_RATE, n_bands=5)
        centroid = feature.spectral_centroid(S=magnitude, sr=SAMPLE_RATE)
        pitch, periodicity = _pitch_and_periodicity(speech)
        return {
            **{f"mfcc{number}": contour for number, contour in enumerate(mfcc)},
            "pitch": 12 * np.log2(pitch[periodicity > _VOICED_ABOVE] / 55),
            "periodicity": periodicity,
            "energy": power_to_db(np.square(feature.rms(S=magnitude, frame_length=_FFT_SIZE)[0])),
            "crossings": feature.zero_crossing_rate(speech, frame_length=_FFT_SIZE, hop_length=_HOP)[0],
            "centroid": centroid[0],
            "bandwidth": feature.spectral_bandwidth(S=magnitude, sr=SAMPLE_RATE, centroid=centroid)[0],
            "rolloff": feature.spectral_rolloff(S=magnitude, sr=SAMPLE_RATE)[0],
            "flatness": power_to_db(feature.spectral_flatness(S=magnitude)[0]),
            **{f"contrast{band}": contour for band, contour in enumerate(contrast)},
        }

    def measure(self, speech: np.ndarray) -> np.ndarray:
        return np.concatenate([_statistics(contour) for contour in self.contours(speech).values()])


def _pitch_and_periodicity(speech: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """YIN names a pitch for every frame, so each frame's autocorrelation at that period says if it has one."""
    padded = np.pad(speech, _PITCH_FRAME // 2)
    lowest, highest = _PITCH_RANGE_HZ
    pitch = yin(
        padded, fmin=lowest, fmax=highest, sr=SAMPLE_RATE, frame_length=_PITCH_FRAME, hop_length=_HOP, center=False
    )
    correlation = autocorrelate(util.frame(padded, frame_length=_PITCH_FRAME, hop_length=_HOP, axis=0))
    period = np.rint(SAMPLE_RATE / pitch).astype(int)
    overlap = 1 - period / _PITCH_FRAME
    return pitch, correlation[np.arange(len(period)), period] / (overlap * correlation[:, 0] + 1e-9)


def _statistics(contour: np.ndarray) -> np.ndarray:
    # Whispered speech has no pitch. eGeMAPS marks that with zeros too.
    if len(contour) < 2:
        return np.zeros(len(_STATISTICS))
    change = np.abs(np.diff(contour)).mean()
    return np.array([contour.mean(), contour.std(), *np.percentile(contour, _PERCENTILES), change])
