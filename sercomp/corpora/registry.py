"""The corpora that sercomp knows by name."""

from sercomp.corpora.corpus import Corpus
from sercomp.corpora.licensed.aibo import AIBO
from sercomp.corpora.licensed.enterface import ENTERFACE
from sercomp.corpora.licensed.iemocap import IEMOCAP, IEMOCAP_IMPRO
from sercomp.corpora.licensed.msp import MSP_IMPROV, MSP_PODCAST
from sercomp.corpora.licensed.recola import RECOLA
from sercomp.corpora.licensed.savee import SAVEE
from sercomp.corpora.licensed.semaine import SEMAINE
from sercomp.corpora.readers.bangla import BANGLA
from sercomp.corpora.readers.cremad import CREMAD
from sercomp.corpora.readers.emodb import EMODB
from sercomp.corpora.readers.emovo import EMOVO
from sercomp.corpora.readers.eyase import EYASE
from sercomp.corpora.readers.korean import KOREAN
from sercomp.corpora.readers.nemo import NEMO
from sercomp.corpora.readers.ravdess import RAVDESS
from sercomp.corpora.readers.tess import TESS
from sercomp.corpora.readers.urdu import URDU

OPEN_CORPORA = (EMODB, RAVDESS, CREMAD, TESS, NEMO, URDU, BANGLA, KOREAN, EMOVO, EYASE)
LICENSED_CORPORA = (IEMOCAP, IEMOCAP_IMPRO, MSP_IMPROV, MSP_PODCAST, SAVEE, ENTERFACE, AIBO, RECOLA, SEMAINE)
CORPORA: dict[str, Corpus] = {corpus.name: corpus for corpus in (*OPEN_CORPORA, *LICENSED_CORPORA)}
