"""nEMO: ``EB0_anger_1`` is speaker, emotion and sentence."""

from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import Corpus, Rows, find_file, named_clips
from sercomp.corpora.origins import GitHubCommit


def _genders(folder: Path) -> dict[str, str]:
    listing = find_file(folder, "data.tsv")
    if listing is None:
        return {}
    clips = pd.read_csv(listing, sep="\t", dtype=str)
    return dict(zip(clips["speaker_id"].str.strip(), clips["gender"].str.strip(), strict=True))


def _rows(folder: Path) -> Rows:
    genders = _genders(folder)
    pattern = r"(?P<speaker>[A-Z]{2}\d)_(?P<emotion>anger|fear|happiness|neutral|sadness|surprised)_(?P<sentence>\d+)"
    for clip in named_clips(folder, pattern):
        yield clip | {"gender": genders.get(clip["speaker"])}


NEMO = Corpus(
    name="nemo",
    title="nEMO",
    language="Polish",
    elicitation="acted",
    n_clips=4481,
    licence="CC BY-NC-SA 4.0",
    credit="Christop (2024)",
    source="https://github.com/amu-cai/nEMO",
    rows=_rows,
    origin=GitHubCommit(
        repository="amu-cai/nEMO",
        commit="66de9999a8f2f605eb5f64841790aa5cb0877782",
        digest="d6f02da5d70fc43453c35b013ff881125a2ce186e8ef9edaa1f9f9e99d24504b",
    ),
)
