import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import homogeneity_score

from sercomp.cli import main
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.audit import audit
from sercomp.evaluation.audit.design import explained_share


def record(folder, voice, seconds=lambda emotion: 0.8, gain=lambda emotion: 1):
    """A balanced corpus of 6 speakers, 4 emotions and 3 sentences, whose lengths and levels vary a little."""
    rng, rows = np.random.default_rng(0), []
    for speaker in range(6):
        for emotion in FOUR_EMOTIONS:
            for sentence in "abc":
                name = f"s{speaker}_{emotion}_{sentence}.wav"
                sound = voice(len(rows), seconds(emotion) * rng.uniform(0.8, 1.2))
                soundfile.write(folder / name, sound * gain(emotion) * rng.uniform(0.5, 1), 16_000)
                rows.append({"path": name, "speaker": speaker, "emotion": emotion, "sentence": sentence})
    pd.DataFrame(rows).to_csv(folder / "mine.csv", index=False)
    return folder / "mine.csv"


def flagged(result):
    """The clips concerned by each check that found something."""
    checks = result.findings.query("severity in ['problem', 'warning']")["check"]
    return {check: set(result.files.loc[result.files["check"] == check, "id"]) for check in checks}


def test_a_sound_corpus_raises_nothing(tmp_path, voice):
    assert flagged(audit(record(tmp_path, voice))) == {}


def test_each_fault_is_found_with_its_files_and_no_others(tmp_path, voice):
    manifest = record(tmp_path, voice)
    soundfile.write(tmp_path / "s0_sad_a.wav", np.zeros(9000), 16_000)
    soundfile.write(tmp_path / "s1_sad_a.wav", np.clip(voice(101), -0.05, 0.05), 16_000)
    soundfile.write(tmp_path / "s2_sad_a.wav", voice(102), 22_050)
    soundfile.write(tmp_path / "s3_sad_a.wav", voice(103), 16_000, format="AIFF")
    soundfile.write(tmp_path / "s4_sad_a.wav", voice(104)[:2000], 16_000)
    soundfile.write(tmp_path / "s5_sad_a.wav", np.stack([voice(105)] * 2, axis=1), 16_000)
    (tmp_path / "s0_sad_b.wav").write_bytes((tmp_path / "s0_happy_b.wav").read_bytes())
    (tmp_path / "s1_sad_b.wav").write_bytes(b"")
    assert flagged(audit(manifest)) == {
        "silence": {"s0_sad_a.wav"},
        "clipping": {"s1_sad_a.wav"},
        "sample rates": {"s2_sad_a.wav"},
        "formats": {"s3_sad_a.wav"},
        "short clips": {"s4_sad_a.wav"},
        "channels": {"s5_sad_a.wav"},
        "duplicates": {"s0_sad_b.wav", "s0_happy_b.wav"},
        "unreadable files": {"s1_sad_b.wav"},
    }


def test_a_compressed_copy_under_another_speaker_is_a_problem(tmp_path, voice):
    manifest = record(tmp_path, voice, seconds=lambda emotion: 1.2)
    soundfile.write(tmp_path / "copy.ogg", np.pad(soundfile.read(tmp_path / "s0_sad_a.wav")[0], 999), 16_000)
    manifest.write_text(manifest.read_text() + "copy.ogg,1,happy,a\n")
    result = audit(manifest)
    assert flagged(result)["duplicates"] == {"s0_sad_a.wav", "copy.ogg"}
    assert "[problem] duplicates: 2 clips hold only 1 recording" in str(result)
    assert "copy.ogg: happy, the same recording, re-saved or cut, as s0_sad_a.wav" in str(result)


def test_a_single_speaker_is_a_problem(toy):
    assert "[problem] speaker balance: Every clip has the speaker s0" in str(audit(toy.where(speaker="s0")))


def test_a_label_that_shows_in_duration_or_loudness_is_found(tmp_path, voice):
    long_when_sad = record(tmp_path, voice, seconds=lambda emotion: 1.2 if emotion == "sad" else 0.6)
    assert set(flagged(audit(long_when_sad))) == {"duration and label"}
    loud_when_angry = record(tmp_path, voice, gain=lambda emotion: 1 if emotion == "angry" else 0.2)
    assert set(flagged(audit(loud_when_angry))) == {"loudness and label"}


def test_overlapping_and_clock_cut_stretches_are_found(tmp_path):
    soundfile.write(tmp_path / "talk.wav", np.random.default_rng(0).normal(0, 0.1, 16_000 * 13), 16_000)
    starts = np.array([*range(11), 10.5])
    table = pd.DataFrame({"path": "talk.wav", "speaker": 1, "emotion": "sad", "start": starts, "end": starts + 1})
    table.to_csv(tmp_path / "mine.csv", index=False)
    found = flagged(audit(tmp_path / "mine.csv"))
    assert found["shared segments"] == {"talk.wav@10.5-11.5"}
    assert len(found["fixed lengths"]) == 12
    assert "duplicates" not in found


def test_a_table_without_audio_gets_the_checks_of_design(toy):
    clips = toy.where(corpus="a").clips
    result = audit(clips)
    assert flagged(result) == {}
    assert "[not checked] audio" in str(result)
    assert set(flagged(audit(clips.assign(sentence=clips["emotion"])))) == {"sentence and label"}
    typecast = clips.assign(emotion=np.array(FOUR_EMOTIONS)[pd.factorize(clips["speaker"])[0] % 4])
    assert flagged(audit(typecast))["speaker and label"] == set(clips["id"])
    lopsided = clips[(clips["emotion"] == "sad") | (clips.index % 5 == 0)]
    assert "class balance" in flagged(audit(lopsided))


def test_the_share_is_homogeneity_in_large_groups_and_none_by_luck_in_small_ones():
    rng = np.random.default_rng(0)
    groups, noise = pd.Series(rng.integers(4, size=5000)), pd.Series(rng.integers(4, size=5000))
    labels = groups.where(rng.random(5000) < 0.6, noise)
    assert explained_share(groups, labels) == pytest.approx(homogeneity_score(labels, groups), abs=0.005)
    pairs = pd.Series(np.arange(5000) // 2)
    assert homogeneity_score(noise, pairs) > 0.5
    assert explained_share(pairs, noise) == 0


def test_the_pack_shows_cremad_s_duplicates_and_tess_s_slip(tmp_path, monkeypatch):
    monkeypatch.setenv("SERCOMP_DATA", str(tmp_path))
    assert {"1006_TIE_HAP_XX", "1006_TIE_NEU_XX"} <= flagged(audit("cremad"))["duplicates"]
    assert flagged(audit("tess")) == {"speaker balance": set(), "file names": {"OA_bite_neutral"}}


@pytest.mark.parametrize(
    ("corpus", "check", "clip"),
    [
        ("cremad", "silence", "1076_MTI_SAD_XX"),
        ("tess", "sample rates", "OAF_food_fear"),
        ("tess", "formats", "YAF_germ_angry"),
    ],
)
def test_known_faults_of_real_files(real_clips, corpus, check, clip):
    clips = real_clips(corpus)
    if not clips.loc[clips["id"] == clip, "path"].str.endswith(".wav" if check == "formats" else "").any():
        pytest.skip(f"{clip} is not on disk as it was released")
    some = pd.concat([clips[clips["id"] == clip], clips[clips["id"] != clip].head(12)])
    assert clip in flagged(audit(some))[check]


def test_the_command_lists_every_file_as_text_when_none_can_be_read(tmp_path, capsys):
    rows = "".join(f"=cmd{number}\x1b[2J.wav,1,sad\n" for number in range(15))
    (tmp_path / "files.csv").write_text(f"path,speaker,emotion\n{rows}")
    assert main(["audit", str(tmp_path / "files.csv"), "--out", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr().out
    assert "15 of 15 clips cannot be read" in printed
    assert "and 5 more" in printed
    assert "\x1b" not in printed
    assert pd.read_csv(tmp_path / "out" / "files.csv")["id"].str.startswith("'=cmd").sum() == 15
    assert main(["audit", str(tmp_path / "files.csv"), "--out", str(tmp_path)]) == 2
    assert (tmp_path / "files.csv").read_text().endswith(rows)
