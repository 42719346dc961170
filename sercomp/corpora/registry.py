"""The corpora that sercomp knows by name: the reader of each, and where it is downloaded from.

Their other facts are the rows of ``catalogue.csv``.
"""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sercomp.corpora.corpus import Corpus, Rows
from sercomp.corpora.origins import Archive, Dataverse, GitHubCommit, Origin
from sercomp.corpora.readers import listed, named, rated

with Path(__file__).with_name("catalogue.csv").open(encoding="utf-8") as file:
    _FACTS: dict[str, dict[str, Any]] = {row["name"]: row for row in csv.DictReader(file)}

_ORIGINS: dict[str, Origin] = {
    "emodb": Archive("https://zenodo.org/records/7447302/files/emodb.zip", "md5:9d21362dbc5676ef3ab4745d83ced0db"),
    "ravdess": Archive(
        "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip", "md5:bc696df654c87fed845eb13823edef8a"
    ),
    "cremad": GitHubCommit(
        repository="CheyneyComputerScience/CREMA-D",
        commit="1658cd342dff90010aa843eaeebd53610a08b1dc",
        digest="392aecdd9b9f7778fc2733aeb89cb1e55e9c6952f049e710d884c449ab7cb585",
        keep=r"AudioWAV/.+|VideoDemographics\.csv|processedResults/tabulatedVotes\.csv|LICENSE\.txt|README\.md",
        lfs_mirror="https://gitlab.com/cs-cooper-lab/crema-d-mirror/-/raw/main",
    ),
    "tess": Dataverse("https://borealisdata.ca", "10.5683/SP2/E8H2MF"),
    "nemo": GitHubCommit(
        repository="amu-cai/nEMO",
        commit="66de9999a8f2f605eb5f64841790aa5cb0877782",
        digest="d6f02da5d70fc43453c35b013ff881125a2ce186e8ef9edaa1f9f9e99d24504b",
    ),
    "urdu": GitHubCommit(
        repository="siddiquelatif/URDU-Dataset",
        commit="4b546d4e0fa36d1c86c53a281631b2ab7ce2fdec",
        digest="32e7deb9cc76957f08750f5cb705c4357d94d383130dba53d11652fabeb334a2",
    ),
    "korean": GitHubCommit(
        repository="emotiontts/emotiontts_open_db",
        commit="5c8ccc80cb11e8de113c25f9ad019dc5d3a8e47b",
        digest="0a8430078828d45da61bf1278c69b317a35143f460322a969f13bc1695e2f8bc",
        keep="Dataset/SpeechCorpus/Emotional/.+",
    ),
}


def _corpus(name: str, rows: Callable[[Path], Rows], **more: Any) -> Corpus:
    facts = _FACTS[name] | more
    facts["n_clips"] = int(facts["n_clips"]) if facts["n_clips"] else None
    return Corpus(**facts, rows=rows, origin=_ORIGINS.get(name))


OPEN_CORPORA = (
    _corpus("emodb", named.emodb),
    _corpus("ravdess", named.ravdess),
    _corpus("cremad", named.cremad, request="Its authors ask every user to register on the form that is linked there."),
    _corpus("tess", named.tess),
    _corpus("nemo", named.nemo),
    _corpus("urdu", named.urdu),
    _corpus("bangla", named.bangla),
    _corpus("korean", named.korean),
    _corpus("emovo", named.emovo),
    _corpus("eyase", named.eyase),
)
LICENSED_CORPORA = (
    _corpus("iemocap", listed.iemocap),
    _corpus("iemocap-impro", partial(listed.iemocap, dialogs="impro"), part_of="iemocap"),
    _corpus("msp-improv", listed.msp_improv),
    _corpus("msp-podcast", listed.msp_podcast),
    _corpus("savee", named.savee),
    _corpus("enterface", named.enterface),
    _corpus("aibo", listed.aibo),
    _corpus("recola", rated.recola),
    _corpus("semaine", rated.semaine),
)
CORPORA: dict[str, Corpus] = {corpus.name: corpus for corpus in (*OPEN_CORPORA, *LICENSED_CORPORA)}
