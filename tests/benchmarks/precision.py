"""What the fastest precision costs in UAR: the pack's classifier on clips that are encoded both ways."""

from functools import partial

import numpy as np
import pandas as pd

from sercomp.corpora.locate import clips_on_disk
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.metrics import uar
from sercomp.features.encoder import LARGE_ENCODER, QUICK_ENCODER, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.load import load_features
from sercomp.features.registry import open_encoder
from sercomp.methods.linear.svm import LeastSquaresSVM

SOURCES, TARGETS = ("emodb", "ravdess", "bangla"), ("cremad", "tess", "nemo")


def compare(name, clips):
    sources = load_features(SOURCES, name)
    svm = LeastSquaresSVM().fit(sources.X, sources.y, sources.column("corpus"))
    choice = partial(EncoderChoice, name, device="cpu")
    fast, exact = (extract(clips, open_encoder(choice(precision=precision))) for precision in (None, "exact"))
    a, b = svm.predict(fast.X), svm.predict(exact.X)
    print(
        f"{name}, {len(a)} clips: UAR {uar(fast.y, a):.2%} against {uar(exact.y, b):.2%} at exact precision; "
        f"{np.mean(a == b):.1%} of the answers agree",
        flush=True,
    )


def run():
    if not (found := [clips for name in TARGETS if len(clips := clips_on_disk(name))]):
        print(f"Skipped: there is no audio of {', '.join(TARGETS)} under SERCOMP_DATA.")
        return
    clips = pd.concat(found).query(f"emotion in {FOUR_EMOTIONS}").sample(frac=1, random_state=13)
    for name, n_each in ((QUICK_ENCODER, 40), (LARGE_ENCODER, 17)):
        compare(name, clips.groupby(["corpus", "emotion"]).head(n_each))
