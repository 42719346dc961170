"""EYASE: ``Female02/fm01_sad (9)`` is speaker with gender, then emotion and take."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio
from sercomp.corpora.table import standard_emotion


def _rows(folder: Path) -> Rows:
    # Female02's files carry Female01's prefix, so only the folder tells the speaker.
    for path, match in matching_audio(folder, r"((Female|Male)\d\d)/(?:.+/)?[a-z]+\d\d_(ang|hap|neu|sad) ?\((\d+)\)"):
        speaker, gender, code, take = match.groups()
        yield {
            "id": f"{speaker}_{code}_{take}",
            "path": path,
            "speaker": speaker,
            "emotion": standard_emotion(code),
            "gender": gender.lower(),
        }


EYASE = Corpus(
    name="eyase",
    title="EYASE",
    language="Egyptian Arabic",
    elicitation="acted",
    n_clips=579,
    licence="none stated; publish scores only",
    credit="Abdel-Hamid (2020)",
    source="its author",
    rows=_rows,
    note="The clips are cut from a television drama.",
)
