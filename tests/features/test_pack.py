import json
import os
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from sercomp.audio.decode import decode
from sercomp.audio.speech import PREPROCESSING
from sercomp.corpora.registry import CORPORA
from sercomp.errors import SercompError
from sercomp.features.encoder import LARGE_ENCODER, QUICK_ENCODER, EncoderChoice
from sercomp.features.featureset import concatenate
from sercomp.features.load import degraded_copies, load_features
from sercomp.features.pack import (
    PACK_FOLDER,
    PACKED_CORPORA,
    PACKED_ENCODERS,
    PACKED_LAYERS,
    pack_file,
    packed_bytes,
    read_pack,
)
from sercomp.features.packing import build_pack


@pytest.mark.parametrize(
    ("name", "counts", "speakers", "benchmark"),
    [
        ("emodb", [127, 71, 79, 62], 10, 339),
        ("ravdess", [192, 192, 96, 192], 24, 672),
        ("cremad", [1271, 1271, 1087, 1270], 91, 1300),
        ("tess", [400, 400, 400, 400], 2, 400),
        ("nemo", [749, 749, 809, 769], 9, 800),
        ("bangla", [306, 306, 242, 306], 34, 0),
        ("korean", [75, 75, 75, 75], 15, 0),
    ],
)
def test_the_pack_holds_the_published_counts(name, counts, speakers, benchmark):
    clips = load_features(name).clips
    assert clips["emotion"].value_counts().sort_index().tolist() == counts
    assert clips["speaker"].nunique() == speakers
    assert clips["benchmark"].sum() == benchmark
    assert clips["gender"].notna().all()
    assert clips["path"].isna().all()


def test_the_pack_was_made_by_todays_audio_path_and_credits_its_sources():
    assert sum(path.stat().st_size for path in PACK_FOLDER.iterdir()) < 75e6
    for name, encoder in product(PACKED_CORPORA, PACKED_ENCODERS):
        card = json.loads(np.load(pack_file(name, PACK_FOLDER, encoder))["card"].tobytes())
        assert card["encoder"] == encoder
        assert card["recipe"]["preprocessing"] == PREPROCESSING.describe()
        assert (card["licence"], card["credit"]) == (CORPORA[name].licence, CORPORA[name].credit)


def test_the_larger_encoder_has_the_same_clips_and_needs_no_audio(monkeypatch, tmp_path):
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path))
    small, large = load_features(encoder=QUICK_ENCODER), load_features()
    pd.testing.assert_frame_equal(large.clips, small.clips)
    assert {name: X.shape[1] for name, X in large.blocks.items()} == {"layer17-20.mean": 1280}
    with pytest.raises(SercompError, match="differ in their encoder"):
        concatenate([small, large])
    with pytest.raises(SercompError, match="sercomp download"):
        load_features("emodb", EncoderChoice(LARGE_ENCODER, (11,)))


def test_other_emotions_and_votes_are_there():
    assert [read_pack(name).clips["emotion"].nunique() for name in ("emodb", "ravdess", "cremad")] == [7, 8, 6]
    assert read_pack("cremad").clips.filter(like="votes_").sum(axis=1).min() >= 4
    assert read_pack("emodb").clips["recognised"].between(0.5, 1).all()


@pytest.mark.parametrize("name", PACKED_CORPORA)
def test_fingerprints_are_those_of_the_audio(name, real_clips):
    both = real_clips(name).merge(read_pack(name).clips, on="id").head(10)
    assert len(both) > 0
    assert [decode(path).fingerprint() for path in both["path_x"]] == both["fingerprint"].tolist()


@pytest.mark.skipif(not os.environ.get("SERCOMP_LARGE_MODELS"), reason="downloads Whisper-small and -large-v3-turbo")
@pytest.mark.parametrize("encoder", PACKED_ENCODERS)
def test_extraction_today_gives_the_packed_features(real_clips, encoder):
    from sercomp.features.extract import extract
    from sercomp.features.registry import open_encoder

    fresh = extract(real_clips("emodb").head(4), open_encoder(EncoderChoice(encoder)))
    packed = read_pack("emodb", encoder=encoder)
    assert fresh.recipe == packed.recipe
    a, b = fresh.X - packed.X.mean(axis=0), packed.X[:4] - packed.X.mean(axis=0)
    assert ((a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min() > 0.97


def test_two_packed_encoders_stand_side_by_side_without_audio():
    both = load_features("cremad", f"{QUICK_ENCODER}:4,5+{LARGE_ENCODER}")
    assert both.widths == {"1:layer4.mean": 768, "1:layer5.mean": 768, "2:layer17-20.mean": 1280}
    np.testing.assert_array_equal(both.X[:, -1280:], load_features("cremad").X)


def test_degraded_copies_are_of_the_given_clips_alone_and_resemble_them():
    some = load_features(["emodb", "korean"]).where(gender="female")
    for copies, name in zip(degraded_copies(some), some.corpora, strict=True):
        clean = some.where(corpus=name, id=copies.clips["id"])
        assert copies.clips.equals(clean.clips)
        a, b = copies.X - copies.X.mean(axis=0), clean.X - clean.X.mean(axis=0)
        assert ((a @ (b.T / np.linalg.norm(b, axis=1))).argmax(axis=1) == np.arange(len(a))).mean() > 0.7
        assert not np.allclose(copies.X, clean.X, atol=0.01)
    assert degraded_copies(load_features("emodb", QUICK_ENCODER)) == []


def test_storing_keeps_labels_and_loses_at_most_half_a_step(tmp_path):
    original = read_pack("emodb", PACKED_LAYERS)
    noisy = replace(original, blocks={"layer6.mean": np.random.default_rng(0).normal(size=(535, 9)).astype("f4")})
    (tmp_path / "emodb.npz").write_bytes(packed_bytes(noisy, QUICK_ENCODER))
    stored = read_pack("emodb", folder=tmp_path)
    assert stored.clips.equals(original.clips)
    assert stored.clips["speaker"][0] == "03"
    assert (np.abs(stored.X - noisy.X) <= np.ptp(noisy.X, axis=0) / 510 + 1e-6).all()


def test_features_made_another_way_are_not_mixed_with_the_pack():
    other = read_pack("tess")
    other = replace(other, recipe=other.recipe | {"preprocessing": {"vad": "none"}})
    with pytest.raises(SercompError, match="differ in their preprocessing"):
        concatenate([read_pack("emodb"), other])
    with pytest.raises(SercompError, match="differ in their layers"):
        concatenate([read_pack("emodb"), read_pack("tess", [5])])


def test_a_partial_corpus_cannot_replace_the_pack(tmp_path, monkeypatch):
    (tmp_path / "emodb").mkdir()
    (tmp_path / "emodb" / "03a01Fa.wav").touch()
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path))
    with pytest.raises(SercompError, match="holds 1 of the 535 clips"):
        list(build_pack(["emodb"], tmp_path / "pack"))
    assert not (tmp_path / "pack").exists()
    assert len(load_features("emodb")) == 339


def test_packing_elsewhere_keeps_a_file_that_it_did_not_write(tmp_path):
    (tmp_path / "emodb.npz").write_text("mine")
    with pytest.raises(SercompError, match="would overwrite"):
        list(build_pack(["emodb"], tmp_path, encoder=QUICK_ENCODER))
    assert (tmp_path / "emodb.npz").read_text() == "mine"
