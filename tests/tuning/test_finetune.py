"""Fine-tuning from manifests to results, on tiny random models and generated signals."""

import shutil
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers
from safetensors.torch import load_file

from sercomp.audio.speech import set_level
from sercomp.audio.synthesis import harmonic_buzz
from sercomp.book.demo import generated_clips
from sercomp.cli import main
from sercomp.corpora.locate import read_corpus
from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.trial import intra_test_rows
from sercomp.features.encoder import EncoderChoice
from sercomp.features.extract import extract
from sercomp.features.load import load_features
from sercomp.features.registry import open_encoder
from sercomp.methods.neural.plan import TrainingPlan
from sercomp.methods.neural.trainer import Trainer
from sercomp.methods.splits import validation_folds
from sercomp.tuning.finetune import finetune
from sercomp.tuning.trainable import TrainableEncoder

PLAN = TrainingPlan(steps=4, batch_size=4, learning_rate=1e-3, check_every=2)
WAVEFORM = {
    "hidden_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "conv_dim": [8] * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
}
WHISPER = {"d_model": 12, "encoder_layers": 4, "decoder_layers": 1, "encoder_ffn_dim": 24, "decoder_ffn_dim": 8}
CONFIGS = {
    "whisper": WHISPER | {"max_source_positions": 200},
    "wav2vec2": WAVEFORM,
    "hubert": WAVEFORM | {"do_stable_layer_norm": True, "feat_extract_norm": "layer"},
    "wavlm": WAVEFORM,
}


@pytest.fixture(autouse=True)
def all_sound_is_speech(monkeypatch):
    monkeypatch.setattr("sercomp.features.extract.keep_speech", set_level)


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    folders = {}
    for model_type, settings in CONFIGS.items():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(model_type, **settings))
        for parameter in model.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter)
        folders[model_type] = str(tmp_path_factory.mktemp(model_type))
        model.save_pretrained(folders[model_type])
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folders["wavlm"])
    return folders


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """Manifests home.csv, of six speakers, and away.csv, of two."""
    folder = tmp_path_factory.mktemp("corpora")
    clips, speech = generated_clips(n_speakers=8, seconds=0.4)
    clips = clips.assign(path=[f"{row}.wav" for row in clips.index], speaker=clips["person"])
    clips["emotion"] = clips["emotion"].map({"low": "sad", "high": "happy"})
    for path, samples in zip(clips["path"], speech, strict=True):
        soundfile.write(folder / path, samples, 16_000)
    at_home = clips["person"].isin(clips["person"].unique()[:6])
    clips[at_home].to_csv(folder / "home.csv", index=False)
    clips[~at_home].to_csv(folder / "away.csv", index=False)
    return folder / "home.csv", folder / "away.csv"


def test_an_unlabelled_target_with_a_resaved_source_clip_is_refused(bases, voice, tmp_path):
    for name, seed, rate in (("a.wav", 0, 16_000), ("b.wav", 1, 16_000), ("copy.ogg", 1, 8000)):
        soundfile.write(tmp_path / name, voice(seed)[:: 16_000 // rate], rate)
    (tmp_path / "home.csv").write_text("path,speaker,emotion\na.wav,1,sad\nb.wav,1,happy\n")
    (tmp_path / "away.csv").write_text("path,speaker,emotion\ncopy.ogg,2,sad\n")
    with pytest.raises(LeakError, match=r"copy\.ogg and b\.wav of home"):
        finetune([tmp_path / "home.csv"], tmp_path / "out", bases["whisper"], PLAN, unlabelled=[tmp_path / "away.csv"])


def features_of(name, **choice):
    return np.concatenate(
        list(open_encoder(EncoderChoice(str(name), precision="exact", **choice)).encode(harmonic_buzz(0.6)).values())
    )


def results(sources, targets, encoder):
    return evaluate(sources, targets, "full", encoder=str(encoder), seeds=1, jobs=1).results


@pytest.mark.parametrize("model_type", CONFIGS)
def test_the_saved_encoder_is_the_trained_network_at_the_trained_layer(
    model_type, bases, corpora, tmp_path, monkeypatch
):
    trained = []
    monkeypatch.setattr(
        "sercomp.tuning.finetune.TrainableEncoder", lambda *given: trained.append(given[0]) or TrainableEncoder(*given)
    )
    finetune(corpora[:1], tmp_path / "out", EncoderChoice(bases[model_type], layers=(3,)), PLAN)
    saved = features_of(tmp_path / "out")
    # A stale tail, a final layer norm or another default layer would each break this.
    np.testing.assert_allclose(saved, trained[0].encode(harmonic_buzz(0.6))["layer3.mean"], atol=1e-6)
    assert not np.allclose(saved, features_of(bases[model_type], layers=(3,)), atol=1e-4)
    before = open_encoder(EncoderChoice(bases[model_type], layers=(3,))).network.stock.state_dict()
    after = load_file(tmp_path / "out" / "model.safetensors")
    assert all(not torch.equal(before[name], after[name]) for name in after if name.endswith("q_proj.weight"))
    assert all(torch.equal(before[name], after[name]) for name in after if "feature_extractor" in name)
    with pytest.raises(SercompError, match=r"no layer 4\. Choose from 0 to 3"):
        features_of(tmp_path / "out", layers=(4,))


@pytest.mark.parametrize("model_type", ["whisper", "wavlm"])
@pytest.mark.parametrize("mixed", [False, True])
def test_the_encoder_itself_learns_in_full_and_in_mixed_precision(model_type, mixed, bases):
    clips, speech = generated_clips(n_speakers=2, seconds=0.4)
    encoder = open_encoder(EncoderChoice(bases[model_type]))
    identity = encoder.identity

    def separation():
        X, high = np.array([encoder.encode(clip)["layer2.mean"] for clip in speech]), clips["emotion"] == "high"
        return np.sum((X[high].mean(0) - X[~high].mean(0)) ** 2 / X.var(0))

    before = separation()
    plan = replace(PLAN, steps=12, learning_rate=3e-3, mixed_precision=mixed)
    Trainer(TrainableEncoder(encoder, speech.__getitem__), clips.assign(role="training"), plan).train()
    assert separation() > 1.1 * before
    assert encoder.identity != identity


def test_a_killed_command_resumes_to_the_very_same_weights(bases, corpora, tmp_path, caplog):
    arguments = ["finetune", "--sources", str(corpora[0]), "--encoder", bases["whisper"], "--steps", "16"]
    arguments += ["--batch-size", "4", "--check-every", "2", "--patience", "30", "--out"]
    # This run also stores the speech, which the killed process then reads.
    assert main([*arguments, str(tmp_path / "unbroken")]) == 0
    killed = subprocess.Popen([sys.executable, "-m", "sercomp", *arguments, str(tmp_path / "broken")])
    while killed.poll() is None and not (tmp_path / "broken" / "checkpoint.safetensors").exists():
        time.sleep(0.002)
    killed.kill()
    killed.wait()
    with pytest.raises(SercompError, match="Cannot load"):
        features_of(tmp_path / "broken")
    assert main([*arguments, str(tmp_path / "broken"), "--seed", "1"]) != 0
    assert main([*arguments, str(tmp_path / "broken")]) == 0
    assert "Resuming after step" in caplog.text
    for name in ("model.safetensors", "history.csv"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_the_protocol_keeps_everyone_the_encoder_heard_out_of_every_test(bases, corpora, tmp_path):
    home, away = corpora
    roles = finetune([home], tmp_path / "out", bases["whisper"], PLAN).roles
    assert results(home, away, tmp_path / "out")[["access", "n_features"]].values.tolist() == [["none", 12]]

    features = load_features(home, str(tmp_path / "out"))
    person, reserved = features.column("person"), set(roles["reserved"]["person"])
    for seed in range(5):
        rest = features.take(~(tested := intra_test_rows(features, seed)))
        side = rest.y, rest.column("person"), None, np.random.default_rng(seed)
        (fold,) = validation_folds("pooled", *side, tuned_on=rest.clips["tuned_on"].to_numpy())
        validated = set(rest.column("person")[fold.validation_sets[0]])
        assert tested.any() and set(person[tested]) | validated == reserved

    table = pd.read_csv(home)
    for role in ("training", "stopping", "reserved"):
        own = table[("manifest/" + table["speaker"]).isin(roles[role]["person"])]
        own.assign(speaker="x" + own["speaker"]).to_csv(home.with_name("renamed.csv"), index=False)
        with pytest.raises(LeakError, match="fine-tuned on the target renamed"):
            results(away, home.with_name("renamed.csv"), tmp_path / "out")
    unmarked = [extract(read_corpus(spec), open_encoder(EncoderChoice(str(tmp_path / "out")))) for spec in (away, home)]
    with pytest.raises(LeakError, match="do not say what it was tuned on"):
        evaluate(*unmarked, "full", jobs=1)


def test_dann_hears_the_target_but_not_its_labels_and_its_results_say_so(bases, corpora, tmp_path):
    home, away = corpora
    table = pd.read_csv(away)
    swapped = table.assign(emotion=table["emotion"].iloc[::-1].to_numpy(), path=f"{away.parent}/" + table["path"])
    swapped.to_csv(tmp_path / "away.csv", index=False)
    for name, unlabelled in {"true": away, "swapped": tmp_path / "away.csv"}.items():
        finetune([home], tmp_path / name, bases["whisper"], replace(PLAN, auxiliary="dann"), unlabelled=[unlabelled])
    finetune([home], tmp_path / "plain", bases["whisper"], PLAN)
    np.testing.assert_array_equal(features_of(tmp_path / "true"), features_of(tmp_path / "swapped"))
    assert not np.allclose(features_of(tmp_path / "true"), features_of(tmp_path / "plain"), atol=1e-5)
    # A copy under another name is the same encoder and remembers as much.
    shutil.copytree(tmp_path / "true", tmp_path / "copy")
    assert results(home, away, tmp_path / "copy")["access"].tolist() == ["unlabelled"]


def test_no_folder_is_overwritten(bases, corpora, tmp_path):
    out = tmp_path / "out"
    record = finetune(corpora[:1], out, bases["whisper"], PLAN)
    written = (out / "model.safetensors").stat().st_mtime_ns
    assert finetune(corpora[:1], out, bases["whisper"], PLAN) == record
    refused = {
        "other data or settings": (out, bases["whisper"], replace(PLAN, seed=1)),
        "already holds other files": (bases["whisper"], bases["whisper"], PLAN),
        "already fine-tuned": (tmp_path / "again", str(out), PLAN),
    }
    for message, arguments in refused.items():
        with pytest.raises(SercompError, match=message):
            finetune(corpora[:1], *arguments)
    assert (out / "model.safetensors").stat().st_mtime_ns == written
