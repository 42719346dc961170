"""EmotionTTS: ``nea00201`` is speaker and number, and each hundred numbers are one emotion."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio
from sercomp.corpora.origins import GitHubCommit

_EMOTIONS = ("neutral", "happy", "sad", "angry")


def _rows(folder: Path) -> Rows:
    for path, match in matching_audio(folder, r"(em[abfgh]|ne[a-ek-o])00(?!000)([0-3]\d\d|400)"):
        speaker, number = match[1], int(match[2])
        yield {
            "id": path.stem,
            "path": path,
            "speaker": speaker,
            "emotion": _EMOTIONS[(number - 1) // 100],
            "gender": "female" if speaker[2] in "abcde" else "male",
            # The em speakers read one neutral script in every emotion; the ne speakers have a script for each.
            "sentence": f"em{(number - 1) % 100 + 1}" if speaker.startswith("em") else f"ne{number}",
        }


KOREAN = Corpus(
    name="korean",
    title="EmotionTTS",
    language="Korean",
    elicitation="acted",
    n_clips=300,
    licence="CC BY-NC-SA 4.0",
    credit="KAIST and Selvas AI (2019)",
    source="https://github.com/emotiontts/emotiontts_open_db",
    rows=_rows,
    origin=GitHubCommit(
        repository="emotiontts/emotiontts_open_db",
        commit="5c8ccc80cb11e8de113c25f9ad019dc5d3a8e47b",
        digest="0a8430078828d45da61bf1278c69b317a35143f460322a969f13bc1695e2f8bc",
        keep="Dataset/SpeechCorpus/Emotional/.+",
    ),
    note="Numbers 201 to 300 are read as sad and 301 to 400 as angry. The publisher's README has them the other way "
    "round, but the scripts of the speakers who read emotional text contradict it.",
)
