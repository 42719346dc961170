import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from sercomp.errors import SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.methods.contract import fit_with
from sercomp.methods.invariant import InvariantNetwork, learn_then_classify
from sercomp.methods.registry import make_method
from sercomp.methods.synthetic import make_corpora
from sercomp.studies.baselines.dann import shifted_toy

ACCESS = {
    "dann": "unlabelled",
    "mmd": "unlabelled",
    "lmmd": "unlabelled",
    "dann-sources": "none",
    "multitask-gender": "none",
    "multitask-speaker": "none",
}
SMALL = {"width": 8, "dropout": 0, "steps": 200, "learning_rate": 0.02, "batch_size": 64}


def target_accuracy_and_probe(auxiliary):
    source, y, target, truth = shifted_toy()
    model = fit_with(learn_then_classify(auxiliary, **SMALL), source, y, X_target=target)
    features, is_target = model[0].transform(np.vstack([source, target])), np.repeat([0, 1], len(y))
    return model.score(target, truth), cross_val_score(LogisticRegression(), features, is_target).mean()


@pytest.mark.parametrize("auxiliary", ["dann", "mmd", "lmmd"])
def test_alignment_hides_the_corpus_from_a_probe_and_repairs_a_toy_shift_as_skada_does(auxiliary):
    source, y, target, truth = shifted_toy()
    # skada switches on metadata routing for the whole process as it is imported.
    with sklearn.config_context(enable_metadata_routing=True):
        skada = pytest.importorskip("skada").CORAL(LogisticRegression())
        skada.fit(np.vstack([source, target]), np.r_[y, -np.ones_like(y)], sample_domain=np.repeat([1, -1], len(y)))
        reference = skada.score(target, truth)
    (plain, plain_probe), (aligned, probe) = map(target_accuracy_and_probe, (None, auxiliary))
    assert probe < plain_probe - 0.15
    assert aligned > plain + 0.15 and aligned > reference - 0.12


def test_dann_at_its_defaults_holds_its_adversary_at_chance_among_many_features():
    data = make_corpora(n_noise=300)
    X, known = data.X + np.random.default_rng(0).normal(0, 0.7, (4, 336))[data.corpus], data.corpus < 3
    network = InvariantNetwork().fit(X[known], data.y[known], data.corpus[known], X_target=X[~known])
    assert network.history_["auxiliary_loss"].tail(50).mean() == pytest.approx(np.log(4), abs=0.1)


def test_each_named_method_passes_the_protocol_with_its_access_and_learns(toy):
    methods = {name: make_method(name).set_params(network__steps=30) for name in ACCESS}
    results = evaluate(["a", "b", "c"], "d", methods, features=toy, seeds=1, jobs=1).results
    assert dict(zip(results["method"], results["access"], strict=True)) == ACCESS
    assert results["intra_uar"].min() > 0.5


def test_the_seed_decides_the_network_and_no_access_means_the_target_is_not_read(toy):
    def weights(seed, X_target):
        network = InvariantNetwork(use_target=False, steps=5, random_state=seed)
        return network.fit(toy.X, toy.y, toy.column("corpus"), X_target=X_target).coef_

    np.testing.assert_array_equal(weights(0, None), weights(0, toy.X + 9))
    assert not np.allclose(weights(0, None), weights(1, None))


def test_the_gender_head_learns_from_the_clips_whose_gender_is_known(toy):
    gender = np.where(np.arange(len(toy)) % 3, toy.column("gender"), "unknown")
    X = np.column_stack([toy.X, toy.column("gender") == "male"])
    network = InvariantNetwork("gender", dropout=0, steps=60, learning_rate=0.01).fit(X, toy.y, gender=gender)
    assert network.history_["auxiliary_loss"].iloc[-1] < 0.1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"auxiliary": "gender"}, "two known genders"),
        ({"use_target": False}, "needs two corpora"),
        ({}, "needs unlabelled clips"),
        ({"auxiliary": "dan"}, "Did you mean 'dann'"),
    ],
)
def test_a_loss_without_its_data_is_refused(toy, settings, message):
    with pytest.raises(SercompError, match=message):
        InvariantNetwork(**settings).fit(toy.X, toy.y)
