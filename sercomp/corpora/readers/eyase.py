"""EYASE: ``Female02/fm01_sad (9)`` is speaker with gender, then emotion and take."""

import re
from pathlib import Path

from sercomp.corpora.corpus import Corpus, Rows, named_clips


def _rows(folder: Path) -> Rows:
    # Female02's files carry Female01's prefix, so only the folder tells the speaker.
    pattern = r"(?P<speaker>(?P<gender>Female|Male)\d\d)/(?:.+/)?[a-z]+\d\d_(?P<emotion>ang|hap|neu|sad) ?\(\d+\)"
    for clip in named_clips(folder, pattern):
        yield clip | {"id": "_".join([clip["speaker"], *re.findall(r"[a-z\d]+", clip["id"])[1:]])}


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
