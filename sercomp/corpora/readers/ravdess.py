"""RAVDESS: modality, channel, emotion, intensity, sentence, repetition and actor, as two digits each."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio, refuse_audio
from sercomp.corpora.origins import Archive

_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised")


def _rows(folder: Path) -> Rows:
    # RAVDESS has two sentences, two repetitions and 24 actors.
    refuse_audio(folder, r"03-01-0\d-0\d-(03-0\d-\d\d|0\d-03-\d\d|0\d-0\d-(2[5-9]|3\d))", "BanglaSER", "RAVDESS")
    # Only audio-only (03) speech (01): the videos repeat the same takes, and song is another task.
    for path, match in matching_audio(folder, r"03-01-0([1-8])-0[12]-(0[12])-0[12]-(\d\d)"):
        code, sentence, actor = match.groups()
        yield {
            "id": path.stem,
            "path": path,
            "speaker": actor,
            "emotion": _EMOTIONS[int(code) - 1],
            "gender": "male" if int(actor) % 2 else "female",
            "sentence": sentence,
        }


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
