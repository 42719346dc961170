"""Open an encoder by hub name, folder or the name of a hand-crafted set."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from sercomp.errors import SercompError
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.encoders.hub import from_disk_first

#: Classes are named, not imported, so that only the one in use is loaded.
ARCHITECTURES = {
    "whisper": "sercomp.features.encoders.whisper:WhisperEncoder",
    "wav2vec2": "sercomp.features.encoders.waveform:WaveformEncoder",
    "hubert": "sercomp.features.encoders.waveform:WaveformEncoder",
    "wavlm": "sercomp.features.encoders.waveform:WaveformEncoder",
}
HAND_CRAFTED = {
    "librosa": "sercomp.features.encoders.acoustic:LibrosaEncoder",
    "egemaps": "sercomp.features.encoders.smile:SmileEncoder",
    "compare": "sercomp.features.encoders.smile:SmileEncoder",
}


def open_encoder(choice: EncoderChoice) -> Encoder:
    """Return the encoder that ``choice`` names, downloading its weights on first use."""
    if (name := choice.name.lower()) in HAND_CRAFTED:
        return resolve_name(HAND_CRAFTED[name])(replace(choice, name=name))
    config = _read_config(choice.name)
    return resolve_name(ARCHITECTURES[config.model_type])(choice, config)


def _read_config(name: str) -> Any:
    # Not AutoConfig, which offers to run a model's own code when it does not know the architecture.
    from transformers import CONFIG_MAPPING, PreTrainedConfig

    unreachable = SercompError(
        f"Cannot load the encoder {name!r}. Check its name and the connection to huggingface.co, give a folder "
        f"that holds its config.json and weights, or choose a hand-crafted set: {', '.join(HAND_CRAFTED)}."
    )
    try:
        settings, _ = from_disk_first(PreTrainedConfig.get_config_dict, name)
    except (OSError, ValueError) as error:
        raise unreachable from error
    if "model_type" not in settings:
        raise unreachable
    if settings["model_type"] not in ARCHITECTURES:
        raise SercompError(
            f"{name} is a {settings['model_type']} model. Choose one of these architectures: "
            f"{', '.join(ARCHITECTURES)}."
        )
    return CONFIG_MAPPING[settings["model_type"]].from_dict(settings)
