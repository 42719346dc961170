"""What noise, a room and a telephone cost each recipe."""

import pandas as pd

from sercomp.evaluation.results import Evaluation
from sercomp.methods.contract import access_of
from sercomp.studies.recipes import ADAPTED, PLAIN
from sercomp.studies.runner import Study, benchmark_clips, sample, shuffled
from sercomp.studies.tables import Tables, leads, prediction_rows, scores
from sercomp.studies.verdict.degraded import AUGMENTED, augmented_svm, conditions, unheard_sounds

SNRS_DB = (20, 10, 0)
TESTED_CLIPS = 20


def _tables(study: Study) -> Tables:
    tested = conditions(sample(benchmark_clips(study.features), TESTED_CLIPS), unheard_sounds(), SNRS_DB)
    methods = study.estimators | {AUGMENTED: augmented_svm(study)}
    # The sources are clean in every condition, so one fit answers in all of them.
    models = study.evaluate(methods, keep_models=True).models
    plain, paired = [], []
    for condition, heard in tested.items():
        tables = []
        for (name, method, seed), model in models.items():
            target, access = shuffled(heard.where(corpus=name), seed), access_of(model)
            predicted = (model if access == "none" else model.adapt(target.X)).predict(target.X)
            tables.append(prediction_rows(target, predicted, method, access, seed))
        evaluation = Evaluation.from_predictions(pd.concat(tables))
        pairs = [(method, PLAIN) for method in evaluation.methods if method != PLAIN]
        plain.append(scores(evaluation).assign(condition=condition))
        paired.append(leads(evaluation, pairs).assign(condition=condition))
    yield "noise", pd.concat(plain)
    yield "noise-paired", pd.concat(paired)


NOISE = Study(
    "noise",
    """Leave one corpus out, training on all clean source clips and testing on a fixed sample of 20 benchmark clips of
    each emotion of the target: clean, in noise, in a room, and through a telephone band. Noises and rooms are the last
    two fifths, by name, of the folders SERCOMP_NOISE and SERCOMP_ROOMS; recommended-augmented trains with the others.
    Speech is degraded after the voice detector has cut it. Five seeds.""",
    _tables,
    methods=(PLAIN, "generalization-ga", ADAPTED),
    benchmark="targets",
)
