"""RAVDESS: modality, channel, emotion, intensity, sentence, repetition and actor, as two digits each."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips, refuse_audio
from sercomp.corpora.origins import Archive

_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised")


def _rows(folder: Path) -> Rows:
    # RAVDESS has two sentences, two repetitions and 24 actors.
    refuse_audio(folder, r"03-01-0\d-0\d-(03-0\d-\d\d|0\d-03-\d\d|0\d-0\d-(2[5-9]|3\d))", "BanglaSER", "RAVDESS")
    # Only audio-only (03) speech (01): the videos repeat the same takes, and song is another task.
    pattern = r"03-01-0(?P<emotion>[1-8])-0[12]-(?P<sentence>0[12])-0[12]-(?P<speaker>\d\d)"
    for clip in named_clips(folder, pattern, dict(zip("12345678", _EMOTIONS, strict=True))):
        yield clip | {"gender": "male" if int(clip["speaker"]) % 2 else "female"}


RAVDESS = Corpus(
    name="ravdess",
    title="RAVDESS",
    language="English",
    elicitation="acted",
    n_clips=1440,
    licence="CC BY-NC-SA 4.0",
    credit="Livingstone and Russo (2018)",
    source="https://zenodo.org/records/1188976",
    rows=_rows,
    origin=Archive(
        "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip", "md5:bc696df654c87fed845eb13823edef8a"
    ),
)
