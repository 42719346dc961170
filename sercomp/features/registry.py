"""Open an encoder by hub name, folder or the name of a hand-crafted set."""

from dataclasses import replace
from pkgutil import resolve_name

from sercomp.errors import SercompError
from sercomp.features.encoder import Encoder, EncoderChoice

#: Classes are named, not imported, so that only the one in use is loaded.
ARCHITECTURES = {"whisper": "sercomp.features.whisper:WhisperEncoder"}
HAND_CRAFTED = {
    "librosa": "sercomp.features.acoustic:LibrosaEncoder",
    "egemaps": "sercomp.features.smile:SmileEncoder",
    "compare": "sercomp.features.smile:SmileEncoder",
}


def open_encoder(choice: EncoderChoice) -> Encoder:
    """Return the encoder that ``choice`` names, downloading its weights on first use."""
    if (name := choice.name.lower()) in HAND_CRAFTED:
        return resolve_name(HAND_CRAFTED[name])(replace(choice, name=name))
    from transformers import AutoConfig

    try:
        config = AutoConfig.from_pretrained(choice.name)
    except (OSError, ValueError) as error:
        raise SercompError(
            f"Cannot load the encoder {choice.name!r}. Check its name and the connection to huggingface.co, "
            "or give a folder that holds its config.json and weights."
        ) from error
    if config.model_type not in ARCHITECTURES:
        raise SercompError(
            f"{choice.name} is a {config.model_type} model. Choose one of these architectures: "
            f"{', '.join(ARCHITECTURES)}."
        )
    return resolve_name(ARCHITECTURES[config.model_type])(choice, config)
