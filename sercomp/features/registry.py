"""Open an encoder by hub name or folder."""

from pkgutil import resolve_name

from sercomp.errors import SercompError
from sercomp.features.encoder import Encoder, EncoderChoice

#: Classes are named, not imported, so that only the one in use is loaded.
ARCHITECTURES = {"whisper": "sercomp.features.whisper:WhisperEncoder"}


def open_encoder(choice: EncoderChoice) -> Encoder:
    """Return the encoder that ``choice`` names, downloading its weights on first use."""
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
