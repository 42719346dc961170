"""The table of clips that every reader returns, and the one vocabulary of emotions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from sercomp.errors import unknown_name

FOUR_EMOTIONS = ("angry", "happy", "neutral", "sad")
EMOTIONS = (*FOUR_EMOTIONS, "fearful", "disgusted", "surprised", "calm", "bored")

#: ``person`` tells speakers apart across corpora; ``speaker`` is the corpus's own name for them.
REQUIRED_COLUMNS = ("id", "corpus", "path", "speaker", "person", "emotion")
TEXT_COLUMNS = (*REQUIRED_COLUMNS, "gender", "sentence", "language", "elicitation", "fingerprint")
#: A file, a clip's start and end in it in seconds, and its channel, counted from 1.
#: NaN is the file's own edge, or all channels mixed.
Stretch = tuple[str, float, float, float]

_OTHER_SPELLINGS = {
    "angry": ("anger", "ang"),
    "happy": ("happiness", "hap", "joy", "joyful"),
    "neutral": ("neu", "neut", "neutrality"),
    "sad": ("sadness",),
    "fearful": ("fear", "fea", "afraid", "scared"),
    "disgusted": ("disgust", "dis"),
    "surprised": ("surprise", "sur"),
    "bored": ("boredom",),
}
_VOCABULARY = {emotion: emotion for emotion in EMOTIONS} | {
    spelling: emotion for emotion, spellings in _OTHER_SPELLINGS.items() for spelling in spellings
}


def standard_emotion(label: str) -> str | None:
    """The vocabulary's word for a label such as ``Anger`` or ``ang``, or None when it has none."""
    return _VOCABULARY.get(label.strip().lower().removesuffix("."))


def standard_emotions(words: Iterable[str]) -> tuple[str, ...]:
    """The vocabulary's words for the emotions that a user asks for. An unknown one is refused."""
    emotions = []
    for word in words:
        if (emotion := standard_emotion(word)) is None:
            raise unknown_name("emotion", word, EMOTIONS)
        emotions.append(emotion)
    return tuple(dict.fromkeys(emotions))


def clip_table(rows: Iterable[Mapping[str, Any]] | pd.DataFrame, corpus: str, people: str) -> pd.DataFrame:
    """Build a corpus table. A row's ``person``, by default its speaker, gets the prefix ``people``."""
    clips = pd.DataFrame(rows).reset_index(drop=True)
    person = f"{people}/" + clips.get("person", clips["speaker"])
    clips = clips.assign(corpus=corpus, path=clips["path"].map(str), person=person)
    return clips[[*REQUIRED_COLUMNS, *(column for column in clips if column not in REQUIRED_COLUMNS)]]


def stretches(clips: pd.DataFrame) -> Iterator[Stretch]:
    """Where each clip's audio is, as the arguments of `decode`. ``start``, ``end`` and ``channel`` are optional."""
    places = clips.reindex(columns=["start", "end", "channel"]).astype(float)
    return zip(clips["path"], places["start"], places["end"], places["channel"], strict=True)
