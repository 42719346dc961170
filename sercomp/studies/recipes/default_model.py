"""The choices behind the default model: its encoder's layers, and training on degraded copies."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sercomp.evaluation.results import Evaluation
from sercomp.evaluation.scenarios import SCENARIOS
from sercomp.features.encoder import CHOSEN_LAYERS, LARGE_ENCODER, EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.load import degraded_copies
from sercomp.features.registry import open_encoder
from sercomp.methods.registry import make_method
from sercomp.model.training import UNSEEN_CORPORA, Calibrator, with_degraded
from sercomp.studies.recipes import PLAIN
from sercomp.studies.recipes.calibration import calibration_of
from sercomp.studies.runner import Study, sample, with_X
from sercomp.studies.tables import Tables, leads, prediction_rows, scores
from sercomp.studies.verdict.degraded import conditions, recorded_sounds, with_audio

ROBUST = "recommended-robust"
CANDIDATES = {
    LARGE_ENCODER: (16, 20, "7-20", "9-16", "13-20", "17-20"),
    "facebook/w2v-bert-2.0": (12, "4-9", "4-14", "9-14"),
}
TESTED_CLIPS = 25


def _layer_tables(study: Study) -> Tables:
    clips, pools = sample(study.features, TESTED_CLIPS), dict[tuple[str, str], np.ndarray]()
    for name, layers in CANDIDATES.items():
        blocks = extract(with_audio(clips), open_encoder(EncoderChoice(name, layers))).blocks
        pools |= {(name, str(layer)): X for layer, X in zip(layers, blocks.values(), strict=True)}
    pools["both", "chosen"] = np.hstack([pools[name, CHOSEN_LAYERS[name][0]] for name in CANDIDATES])
    tables = {key: scores(study.evaluate(transfers=study.transfers(with_X(clips, X)))) for key, X in pools.items()}
    yield study.name, pd.concat(tables, names=["encoder", "layers"]).reset_index(["encoder", "layers"])


def _robustness_tables(study: Study) -> Tables:
    tested = conditions(sample(study.features, TESTED_CLIPS), recorded_sounds(), [0])
    calibrator, predictions, errors = Calibrator(PLAIN, make_method(PLAIN)), [], []
    for sources, whole in study.transfers():
        (name,) = whole.corpora
        training = with_degraded(sources, degraded_copies(sources))
        robust, _ = calibrator.calibrate(calibrator.fit(training), training, UNSEEN_CORPORA)
        for method, head in ((PLAIN, calibrator.fit(sources)), (ROBUST, robust)):
            for condition, heard in tested.items():
                probabilities = head.probabilities((target := heard.where(corpus=name)).X)
                answers = pd.DataFrame({"emotion": np.unique(sources.y)[probabilities.argmax(axis=1)]})
                predictions.append(prediction_rows(target, answers["emotion"], f"{method}, {condition}", "none", 0))
                if method == ROBUST:
                    error = calibration_of(answers.assign(confidence=probabilities.max(axis=1)), target)
                    errors.append({"target": name, "condition": condition, "access": "none"} | error)
    evaluation = Evaluation.from_predictions(pd.concat(predictions))
    yield study.name, scores(evaluation)
    pairs = [(f"{ROBUST}, {condition}", f"{PLAIN}, {condition}") for condition in tested]
    pairs += [(f"{ROBUST}, {condition}", f"{ROBUST}, clean") for condition in tested if condition != "clean"]
    yield f"{study.name}-paired", leads(evaluation, pairs)
    yield f"{study.name}-calibration", pd.DataFrame(errors)


LAYERS = Study(
    "default-layers",
    """Leave one of the eight development corpora out with the recommended recipe, training and testing on a fixed
    sample of 25 clips of each emotion in each corpus. A range is the mean of its layers. Whisper-large-v3-turbo stops
    at layer 20 and w2v-BERT at 14, for speed. The method has no randomness here, so there is one seed.""",
    _layer_tables,
    methods=[PLAIN],
    scenario=SCENARIOS["leave-one-out"],
    encoder=LARGE_ENCODER,
    seeds=1,
)
ROBUSTNESS = replace(
    LAYERS,
    name="default-model",
    description="""Leave one of the eight development corpora out, training on all clips of the other acted ones:
    recommended on the clean clips, and recommended-robust, as sercomp train does, also on the pack's degraded copies,
    whose noises and rooms are generated. The test is a fixed sample of 25 clips of each emotion of the target: clean,
    at 0 dB in the noises of SERCOMP_NOISE, in the rooms of SERCOMP_ROOMS, and through a telephone band. Speech is
    degraded after the voice detector has cut it. The methods have no randomness here, so there is one seed.""",
    tables=_robustness_tables,
)
