"""eNTERFACE'05: videos in ``subject 3/anger/sentence 2``. The folders count, since some files are misnamed."""

from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, matching_audio
from sercomp.corpora.table import standard_emotion


def _rows(folder: Path) -> Rows:
    # Subject 6 was never cut into sentences.
    pattern = r"subject (\d+)/(anger|disgust|fear|happiness|sadness|surprise)/(?:sentence (\d)/)?[^/]+"
    for path, match in matching_audio(folder, pattern):
        speaker, label, number = match.groups()
        yield {
            "id": match[0].lstrip("/"),
            "path": path,
            "speaker": speaker,
            "emotion": standard_emotion(label),
            # Each emotion has five sentences of its own.
            "sentence": number and f"{label} {number}",
        }


ENTERFACE = Corpus(
    name="enterface",
    title="eNTERFACE'05",
    language="English",
    elicitation="acted",
    n_clips=None,
    licence="the publisher's terms",
    credit="Martin et al. (2006)",
    source="http://www.enterface.net/enterface05/",
    rows=_rows,
)
