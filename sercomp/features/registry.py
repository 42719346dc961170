"""Open an encoder by hub name, folder or the name of a hand-crafted set."""

from dataclasses import replace
from pkgutil import resolve_name

from sercomp.errors import SercompError
from sercomp.features.encoder import Encoder, EncoderChoice
from sercomp.features.joined import JoinedEncoder

#: Classes are named, not imported, so that only the one in use is loaded.
ARCHITECTURES = {
    "whisper": "sercomp.features.encoders.whisper:WhisperEncoder",
    "wav2vec2": "sercomp.features.encoders.waveform:WaveformEncoder",
    "hubert": "sercomp.features.encoders.waveform:WaveformEncoder",
    "wavlm": "sercomp.features.encoders.waveform:WaveformEncoder",
    "wav2vec2-bert": "sercomp.features.encoders.conformer:ConformerEncoder",
}
HAND_CRAFTED = {
    "librosa": "sercomp.features.encoders.acoustic:LibrosaEncoder",
    "egemaps": "sercomp.features.encoders.smile:SmileEncoder",
    "compare": "sercomp.features.encoders.smile:SmileEncoder",
}


def open_encoder(choice: EncoderChoice) -> Encoder:
    """Return the encoder that ``choice`` names, downloading its weights on first use."""
    if len(parts := choice.parts()) > 1:
        return JoinedEncoder(choice, [open_encoder(part) for part in parts])
    if (name := choice.name.lower()) in HAND_CRAFTED:
        return resolve_name(HAND_CRAFTED[name])(replace(choice, name=name))
    from sercomp.features.encoders.checkpoint import Checkpoint

    checkpoint = Checkpoint(choice.name)
    if (kind := checkpoint.config["model_type"]) not in ARCHITECTURES:
        raise SercompError(f"{choice.name} is a {kind} model. Choose one of these: {', '.join(ARCHITECTURES)}.")
    return resolve_name(ARCHITECTURES[kind])(choice, checkpoint)
