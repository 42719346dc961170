"""The corpora that sercomp knows by name."""

from sercomp.corpora.aibo import AIBO
from sercomp.corpora.corpus import Corpus
from sercomp.corpora.cremad import CREMAD
from sercomp.corpora.emodb import EMODB
from sercomp.corpora.enterface import ENTERFACE
from sercomp.corpora.iemocap import IEMOCAP, IEMOCAP_IMPRO
from sercomp.corpora.msp import MSP_IMPROV, MSP_PODCAST
from sercomp.corpora.nemo import NEMO
from sercomp.corpora.ravdess import RAVDESS
from sercomp.corpora.recola import RECOLA
from sercomp.corpora.savee import SAVEE
from sercomp.corpora.semaine import SEMAINE
from sercomp.corpora.tess import TESS
from sercomp.corpora.urdu import URDU

OPEN_CORPORA = (EMODB, RAVDESS, CREMAD, TESS, NEMO, URDU)
LICENSED_CORPORA = (IEMOCAP, IEMOCAP_IMPRO, MSP_IMPROV, MSP_PODCAST, SAVEE, ENTERFACE, AIBO, RECOLA, SEMAINE)
CORPORA: dict[str, Corpus] = {corpus.name: corpus for corpus in (*OPEN_CORPORA, *LICENSED_CORPORA)}
