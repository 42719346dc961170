import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from sercomp.audio.decode import decode
from sercomp.audio.signature import signature_of
from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.copies import copies_between, copies_within, overlapping, packed_recordings, signatures_of
from sercomp.evaluation.guards import require_separate, with_copy_groups, without_duplicates
from sercomp.evaluation.protocol import evaluate
from sercomp.evaluation.trial import labelling_halves
from sercomp.features.encoder import QUICK_ENCODER, EncoderChoice
from sercomp.features.load import load_features
from sercomp.features.pack import PACKED_CORPORA, read_pack
from sercomp.model.storage import load_model
from sercomp.model.training import train


@pytest.fixture
def heard(tmp_path):
    """Give some clips of a feature set a file each: 16 kHz samples, saved as Vorbis at 8 kHz after a pause."""

    def attach(features, sounds):
        clips = features.clips.assign(path=None)
        for row, samples in sounds.items():
            path = tmp_path / f"{clips['id'][row]}.ogg"
            soundfile.write(path, np.pad(soxr.resample(samples, 16_000, 8000), (100 + row, 0)), 8000)
            clips.loc[row, ["path", "fingerprint"]] = str(path), decode(path).fingerprint()
        return replace(features, clips=clips)

    return attach


@pytest.fixture
def emodb_copy(real_clips, toy, heard):
    """A target with the pack's recipe, whose first clip is 03a01Fa of EmoDB."""
    original = decode(real_clips("emodb").set_index("id")["path"]["03a01Fa"]).resampled()
    packed = load_features("ravdess", QUICK_ENCODER).take(range(120))
    return replace(packed, clips=heard(toy.where(corpus="d"), {0: original}).clips)


def test_a_target_with_a_copy_is_refused_and_the_pair_named(toy, heard, voice):
    honest = heard(toy, {0: voice(0), 1: voice(1), 400: voice(2)})
    require_separate(honest.where(corpus="a"), honest.where(corpus="d"))
    leaky = heard(toy, {0: voice(0), 1: voice(1), 400: voice(1) / 2})
    with pytest.raises(LeakError, match=r"shares 1 recordings.*: clip400 and clip1 of a\."):
        evaluate("a", "d", "full", features=leaky)


def test_a_saved_model_knows_copies_of_its_own_sources_without_their_audio(toy, heard, voice, tmp_path):
    features = heard(toy, {0: voice(0), 400: voice(0), 300: voice(1)})
    train(features.where(corpus="a"), out=tmp_path / "model")
    (tmp_path / "clip0.ogg").unlink()
    assert load_model(tmp_path / "model").with_guarantee(features.where(corpus="c"), 0.5).guarantee.clips == 120
    with pytest.raises(LeakError, match="clip400 and a clip of the model's sources"):
        load_model(tmp_path / "model").with_guarantee(features.where(corpus="d"), 0.5)


def test_a_copy_is_no_evidence_for_a_guarantee(toy, heard, voice):
    target = heard(toy, {400: voice(0), 430: voice(0)}).where(corpus="d")
    assert train(toy.where(corpus="a")).with_guarantee(target, 0.5).guarantee.clips == 119


def test_the_pack_and_the_default_model_know_copies_without_audio(emodb_copy):
    with pytest.raises(LeakError, match="clip360 and 03a01Fa of emodb"):
        require_separate(load_features("emodb", QUICK_ENCODER), emodb_copy)
    with pytest.raises(LeakError, match="clip360 and 03a01Fa of emodb"):
        load_model().with_guarantee(emodb_copy, 0.5)


def test_a_copy_of_what_tuned_the_encoder_is_refused(emodb_copy, tmp_path):
    roles = {"training": {"fingerprint": list(read_pack("emodb", layers=()).clips["fingerprint"])}}
    (tmp_path / "config.json").write_text(json.dumps({"sercomp_tuning": {"roles": roles}}))
    with pytest.raises(LeakError, match=r"fine-tuned on.*03a01Fa of emodb"):
        require_separate(load_features("ravdess", QUICK_ENCODER), emodb_copy.made_by(EncoderChoice(str(tmp_path))))


def test_no_split_of_the_sources_can_part_two_copies(toy, heard, voice):
    clips = toy.clips.assign(emotion="sad")
    clips.loc[61, "emotion"] = "happy"
    talk = voice(2, 4)
    sounds = {0: voice(0), 40: voice(0), 1: voice(1), 61: voice(1)}
    cuts = {2: talk[:40_000], 3: talk[20_000:60_000], 80: talk[:20_000]}
    kept = without_duplicates(heard(replace(toy, clips=clips), sounds | cuts))
    assert set(clips["id"]) - set(kept.clips["id"]) == {"clip40", "clip1", "clip61", "clip80"}


def test_no_copy_of_a_tested_clip_is_offered_for_labelling(toy, heard, voice):
    copies = list(range(0, 120, 20))
    target = with_copy_groups(heard(toy.where(corpus="a"), dict.fromkeys(copies, voice(0))))
    for pool, tested in labelling_halves(target, 0, 10):
        assert set(pool) == set(range(120)) - set(tested) - set(copies)


def test_evaluate_keeps_copies_out_of_the_pool(toy, heard, voice):
    features = heard(toy, dict.fromkeys(range(360, 480, 20), voice(0)))
    with pytest.raises(SercompError, match="have 57 clips"):
        evaluate("a", "d", "adaptive-svm", features=features, budget=60)


def test_stretches_of_a_file_overlap_under_any_path_but_not_across_channels(tmp_path):
    (tmp_path / "train").mkdir()
    for name in ("long.wav", "other.wav"):
        (tmp_path / name).write_text("audio")
    (tmp_path / "soft.wav").symlink_to("long.wav")
    (tmp_path / "hard.wav").hardlink_to(tmp_path / "long.wav")
    names = ["train/../long.wav", "soft.wav", "hard.wav", "other.wav", "long.wav", "long.wav"]
    ours = pd.DataFrame({"path": [f"{tmp_path}/{name}" for name in names], "start": [1, 1, 1, 1, 3, 1]})
    theirs = pd.DataFrame({"path": [tmp_path / "long.wav"], "end": 3, "channel": 1})
    found = overlapping(ours.assign(channel=[None, 1, 1, 1, 1, 2]), theirs)
    assert list(found) == [(0, 0, 2), (1, 0, 2), (2, 0, 2)]


def test_a_signature_outlasts_its_file_in_the_cache_and_a_lost_one_is_reported(toy, heard, voice, tmp_path, caplog):
    clips = heard(toy, {0: voice(0), 1: voice(1)}).clips[:2]
    (first,) = signatures_of(clips[:1])
    for path in tmp_path.glob("*.ogg"):
        path.unlink()
    assert [list(words) for words in signatures_of(clips)] == [list(first), []]
    assert "copies of 1 clips cannot be looked for" in caplog.text


def test_every_packed_clip_has_a_signature():
    for name in PACKED_CORPORA:
        assert read_pack(name, layers=()).clips["fingerprint"].isin(packed_recordings().index).all()


def test_the_packed_signatures_are_those_of_the_audio(real_clips):
    recording = decode(real_clips("emodb")["path"].iloc[0])
    packed = packed_recordings()["signature"][recording.fingerprint()]
    assert np.bitwise_count(signature_of(recording) ^ packed).mean() < 0.1


def test_no_packed_corpus_holds_a_copy_from_another_and_no_two_takes_of_tess_match():
    """The guard relies on the first, and does not compare packed corpora."""
    packed = packed_recordings().reset_index()
    corpus = packed["corpus"].to_numpy()
    asked = packed[(corpus != "cremad") & (corpus != "nemo")]
    pairs = copies_between(asked.assign(corpus="renamed"), packed)
    kinds = {(corpus[asked.index[row]], corpus[other]) for row, other in pairs if asked.index[row] != other}
    assert kinds == {("bangla", "bangla")}
    assert copies_between(packed[corpus == "nemo"].assign(corpus="renamed"), packed[corpus == "cremad"]) == {}


def test_packed_sources_lose_only_identical_clips():
    clips = read_pack("cremad", layers=()).clips
    assert {row for row, _ in copies_within(clips)} == set(np.flatnonzero(clips["fingerprint"].duplicated()))
