"""eGeMAPS and ComParE, the standard paralinguistic sets, through the optional openSMILE."""

import numpy as np

from sercomp.audio.decode import SAMPLE_RATE
from sercomp.errors import SercompError
from sercomp.features.encoder import EncoderChoice
from sercomp.features.encoders.handcrafted import HandCraftedEncoder

_FEATURE_SETS = {"egemaps": "eGeMAPSv02", "compare": "ComParE_2016"}
#: openSMILE casts to 16 bits without clipping, so a peak past this would wrap round into a click.
_FULL_SCALE = 32767 / 32768


class SmileEncoder(HandCraftedEncoder):
    """The functionals of one of openSMILE's feature sets."""

    libraries = ("opensmile",)

    def __init__(self, choice: EncoderChoice) -> None:
        super().__init__(choice)
        try:
            import opensmile
        except ImportError as error:
            raise SercompError(
                f"The {choice.name} features need openSMILE. Install it with 'pip install opensmile', "
                "or use --encoder librosa."
            ) from error
        feature_set = _FEATURE_SETS[choice.name]
        self._smile = opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals)
        self.feature_names = self._smile.feature_names
        self.identity = {"architecture": "opensmile", "set": feature_set}

    def measure(self, speech: np.ndarray) -> np.ndarray:
        return self._smile(speech.clip(-1, _FULL_SCALE), SAMPLE_RATE).ravel()
