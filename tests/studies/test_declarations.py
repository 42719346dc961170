"""Every study runs on small synthetic features, and gives the tables and columns that the book records of it."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import wraps
from types import SimpleNamespace
from unittest.mock import Mock

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_approximation import Nystroem

from sercomp.book import records
from sercomp.book.records import recorded
from sercomp.book.sources import book_root
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.scenarios import Transfer
from sercomp.features.encoder import EncoderChoice, span_of
from sercomp.features.featureset import FeatureSet
from sercomp.methods.cfs import CorrelationSelector
from sercomp.methods.ensemble import EnsembleSelection
from sercomp.methods.ensemble.voting import STRATEGIES
from sercomp.methods.selection.selectors import GeneralizationSelector, RandomSelector
from sercomp.methods.self_training.estimator import SelfTrainedSVM
from sercomp.methods.soft_network import SoftLabelNetwork
from sercomp.methods.synthetic import make_corpora
from sercomp.studies import STUDIES, runner
from sercomp.studies.baselines import dann, ensemble, fstsl, supervised
from sercomp.studies.method import encoders, fine_tuning
from sercomp.studies.recipes import adapting, default_model, variants
from sercomp.studies.runner import CORPORA, find_study
from sercomp.studies.tables import scores
from sercomp.studies.verdict import best_chance, degraded, noise, reject_option

WIDTH = 16
SOURCES = ("ravdess", "cremad")
TO_EMODB = [Transfer(SOURCES, ("emodb",))]
TO_THREE = [Transfer(("emodb", "nemo"), (name,)) for name in (*SOURCES, "urdu")]


def synthetic_clips():
    data = make_corpora(len(CORPORA), n_speakers=5, clips_per_speaker=16, n_invariant=8, n_specific=2, n_noise=6)
    ids, emotion = [f"clip{row}" for row in range(len(data.y))], np.array(FOUR_EMOTIONS)[data.y]
    clips = pd.DataFrame(
        {
            "id": ids,
            "corpus": np.array(CORPORA)[data.corpus],
            "speaker": [str(12 + speaker) for speaker in data.speaker],
            "person": [f"toy/{speaker}" for speaker in data.speaker],
            "emotion": emotion,
            "gender": np.where(data.speaker % 2, "male", "female"),
            "sentence": [f"sentence{row // 4 % 2}" for row in range(len(ids))],
            "fingerprint": ids,
        }
        | {f"votes_{name}": 1 + 4 * (emotion == name) for name in FOUR_EMOTIONS}
    )
    # Sorted by emotion, as real corpora often are.
    order = np.lexsort((data.y, data.corpus))
    return clips.iloc[order].reset_index(drop=True), data.X[order].astype("f4")


CLIPS, X = synthetic_clips()


def load_synthetic(corpora, encoder, **_):
    choice = EncoderChoice.of(encoder)
    blocks = {f"layer{layer}.mean": X + np.sin(span_of(layer)[0] * X[:, ::-1]) / 4 for layer in choice.layers or (6,)}
    return FeatureSet(CLIPS, blocks, {"encoder": "synthetic"}).where(corpus=corpora)


def moved(clean, *_):
    return runner.with_X(clean, clean.X + 0.1)


def short(estimator):
    return estimator.set_params(**{name: 2 for name in estimator.get_params() if name.endswith("generations")})


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    """Synthetic features in place of all that needs audio or an encoder, and short searches and sweeps."""
    (tmp_path / fine_tuning.HISTORY).write_text(",".join(recorded("fine-tuning-history").columns[3:]) + "\n1,1,1,1,1\n")
    sounds = SimpleNamespace(noises=[None], rooms=[None], describe=str)
    start_search = GeneralizationSelector.fit
    patches = {
        runner: {"load_features": load_synthetic, "is_benchmark": lambda clips: clips.index % 8 > 0},
        GeneralizationSelector: {"fit": wraps(start_search)(lambda self, *a, **k: start_search(short(self), *a, **k))},
        encoders: {
            "CHOICES": [EncoderChoice("neural", (1, 2)), EncoderChoice("crafted")],
            "SHARE": 1,
            "read_clips": lambda name, *_, **__: CLIPS[CLIPS["corpus"] == name],
            "open_encoder": lambda choice: choice,
            "extract": lambda _, choice: load_synthetic(CORPORA, choice),
        },
        fine_tuning: {
            "_heard_by": lambda _, frozen: frozen,
            "_tuned_folder": lambda *_: tmp_path,
            "finetune": lambda *_: SimpleNamespace(kept_step=1),
        },
        degraded: {"heard_through": moved},
        default_model: {
            "recorded_sounds": lambda: sounds,
            "degraded_copies": lambda sources: [
                replace(sources, blocks=dict.fromkeys(sources.blocks, sources.X + 0.1))
            ],
            "with_audio": lambda clips: clips.corpora,
            "open_encoder": lambda choice: choice,
            "extract": load_synthetic,
        },
        noise: {"unheard_sounds": lambda: sounds, "SNRS_DB": ()},
        fstsl: {
            "SWEEPS": {"mmd": (0.1,), "graph": (10,)},
            "N_FILTERED": 12,
            "SmileEncoder": lambda _: SimpleNamespace(feature_names=[f"f{column}" for column in range(WIDTH)]),
        },
        dann: {"STRENGTHS": (1.0,)},
        ensemble: {"ABLATION_BUDGET": 20},
        supervised: {
            "BUDGETS": (10,),
            "POSTER_BUDGET": 10,
            "SPEAKER_BUDGET": 10,
            "TASKS": supervised.TASKS[1:],
            "RandomSelector": lambda _: RandomSelector(8),
            "CorrelationSelector": lambda: CorrelationSelector(n_features=8),
        },
        best_chance: {"SHARES": (0.5,), "WEIGHTS": best_chance.WEIGHTS[:2]},
        reject_option: {"SoftLabelNetwork": lambda: SoftLabelNetwork(epochs=1), "CORPORA": CORPORA[:3]},
        adapting: {"BATCHES": {"uneven": (20, 20, 10, 5)}, "ACTED": SOURCES[:1], "CORPORA": ["emodb"]},
        variants: {
            "FUSION_WEIGHTS": (0.0, 0.5),
            "SCENARIOS": {"leave-one-out": TO_EMODB},
            "Nystroem": lambda gamma, **_: Nystroem(gamma=gamma, n_components=20),
        },
    }
    for owner, values in patches.items():
        for name, value in values.items():
            monkeypatch.setattr(owner, name, value)
    with joblib.parallel_config("sequential"):
        yield


SMALLER = {
    "leave-one-out": {"scenario": TO_THREE},
    "every-method": {"scenario": TO_THREE, "methods": ["coral"]},
    "bias": {"scenario": [Transfer(SOURCES, ("urdu",))]},
    "dann": {"methods": [*dann.BASELINES, "dann"]},
    "fine-tuning": {"scenario": fine_tuning.BRIEF.scenario[2:3]},
    "ensemble-selection": {"budgets": (10, 20)},
    "ensemble-selection-compare": {"budgets": (10,)},
    "layers": {"encoder": EncoderChoice("any", (0, 1))},
    "best-chance": {"scenario": runner.FROM_ENGLISH},
    "fstsl": {"scenario": TO_THREE[:2]},
    "searches": {"seeds": 2},
    "nuisance": {"seeds": 2},
    "supervised-adaptation": {"scenario": TO_THREE[::2]},
    "supervised-adaptation-features": {"scenario": TO_THREE[::2]},
}


def tables_of(name):
    return dict(replace(find_study(name), **{"scenario": TO_EMODB, "seeds": 1} | SMALLER.get(name, {})).run())


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_gives_the_tables_and_columns_that_are_recorded(name):
    made = {path.stem: json.loads(path.read_text()) for path in (book_root() / "book" / "results").glob("*.json")}
    expected = {table: list(recorded(table)) for table in made if made[table]["command"].split()[-1] == name}
    assert find_study(name).name == name
    assert {table: list(rows) for table, rows in tables_of(name).items()} == expected


@pytest.mark.parametrize("name", ["adapting", "noise"])
def test_a_fitted_method_never_hears_the_target_sorted_by_emotion(name, monkeypatch):
    clean = load_synthetic(CORPORA, "any")
    emotion_of, heard, adapt = dict(zip(clean.X[:, 0], clean.y, strict=True)), [], SelfTrainedSVM.adapt

    def watched(self, X_target):
        if len(X_target) and X_target[0, 0] in emotion_of:
            heard.append([emotion_of[value] for value in X_target[:, 0]])
        return adapt(self, X_target)

    monkeypatch.setattr(SelfTrainedSVM, "adapt", watched)
    tables_of(name)
    assert len(heard) > 1
    assert all(emotions != sorted(emotions) for emotions in heard)


def test_the_ensembles_of_a_seed_share_a_pool_and_answer_as_under_evaluate(monkeypatch):
    study = replace(ensemble.ON_COMPARE, scenario=[Transfer(SOURCES, ("emodb", "nemo"))], seeds=2, budgets=(10, 20))
    methods = {name: EnsembleSelection(name) for name in STRATEGIES} | {ensemble.BASELINE: EnsembleSelection("source")}
    expected = scores(study.evaluate(methods, budget=10).where(method=list(methods)))
    monkeypatch.setattr(ensemble, "FeaturePool", pools := Mock(wraps=ensemble.FeaturePool))
    found = dict(study.run())[study.name].query("budget == 10")
    pd.testing.assert_frame_equal(expected[["target", "method"]].merge(found)[expected.columns], expected)
    assert pools.call_count == study.seeds


def test_listing_the_studies_loads_no_library():
    program = "import sys, sercomp.cli.study; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_recording_writes_each_table_with_its_declaration(monkeypatch, tmp_path):
    study = replace(find_study("classifiers"), scenario=TO_EMODB, seeds=2)
    monkeypatch.setattr(runner, "find_study", lambda _: study)
    monkeypatch.setattr(records, "book_root", lambda: tmp_path)
    (tmp_path / "book" / "results").mkdir(parents=True)
    summary, _ = records.record_study("classifiers")
    made = json.loads(summary.with_suffix(".json").read_text())
    assert (made["command"], made["seeds"]) == ("sercomp study classifiers", [0, 1])
    assert made["method"].split() == study.description.split()
    assert list(pd.read_csv(summary)["method"]) == list(study.methods)
