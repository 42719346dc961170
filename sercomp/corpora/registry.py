"""The corpora that sercomp knows by name."""

from sercomp.corpora.corpus import Corpus
from sercomp.corpora.cremad import CREMAD
from sercomp.corpora.emodb import EMODB
from sercomp.corpora.nemo import NEMO
from sercomp.corpora.ravdess import RAVDESS
from sercomp.corpora.tess import TESS
from sercomp.corpora.urdu import URDU

CORPORA: dict[str, Corpus] = {corpus.name: corpus for corpus in (EMODB, RAVDESS, CREMAD, TESS, NEMO, URDU)}
