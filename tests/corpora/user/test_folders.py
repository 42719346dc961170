"""A folder per emotion, and audformat databases."""

import sys

import pandas as pd
import pytest

from sercomp.corpora.locate import read_corpus
from sercomp.errors import SercompError


@pytest.mark.parametrize(
    "layout",
    [
        "{label}/{speaker}_1.wav",
        "{label}/{speaker}/1.flac",
        "{speaker}/{label}/1.m4a",
        "Train/{label}/{speaker}-1.wav",
        "study/{label}/{speaker}_1.m4v",
        "study/v2/{speaker}/{label}/1.wmv",
        "{label}/cut/{speaker}_1.wav",
    ],
)
def test_each_layout_gives_the_same_table(tree, layout):
    names = [layout.format(label=label, speaker=speaker) for label in ("Anger", "sad") for speaker in ("03", "ann")]
    clips = read_corpus(tree(*names, "notes.txt", "sad/._ann_1.wav"))
    assert sorted(clips["id"]) == sorted(names)
    expected = [["own", "angry", "03"], ["own", "angry", "ann"], ["own", "sad", "03"], ["own", "sad", "ann"]]
    assert sorted(clips[["corpus", "emotion", "speaker"]].to_numpy().tolist()) == expected


def test_a_speaker_in_a_folder_and_in_a_manifest_is_one_person(tree):
    folder = tree(
        "sad/Ann/1.wav",
        "angry/ann/1.wav",
        "sad/03/1.wav",
        {"list.csv": "path,speaker,emotion\na.wav,ann,sad\nb.wav,3,sad\n"},
    )
    assert read_corpus(folder)["speaker"].nunique() == 2
    assert set(read_corpus(folder)["person"]) == set(read_corpus(folder / "list.csv")["person"])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "no audio"),
        (["1.wav"], "emotion and speaker of 1.wav"),
        (["sad/a_1.wav", "stray.wav"], "emotion and speaker of stray.wav"),
        (["x/y/sad/1.wav", "v/w/sad/1.wav"], "emotion and speaker of v/w/sad"),
        (["study/sad/1.wav", "study/angry/2.wav"], "speaker of study/angry/2.wav"),
        (["sad/clip_1.wav", "angry/clip_2.wav"], "speaker of angry/clip_2.wav"),
        (["sad/1.wav", "angry/2.wav"], "speaker of angry/2.wav"),
        (["sad/001_x.wav", "sad/002_x.wav", "angry/003_x.wav"], "seem not to open with a speaker"),
        (["sad/s_1.wav", "sad/s_2.wav", "angry/a_1.wav", "angry/a_2.wav"], "seem not to open with a speaker"),
        (["sad/a_1.wav", "wut/a_1.wav"], "unknown emotion 'wut'.*labels.csv"),
    ],
)
def test_what_cannot_be_told_is_refused(tree, names, message):
    with pytest.raises(SercompError, match=message):
        read_corpus(tree(*names))


def test_own_labels_are_mapped_or_skipped(tree, caplog):
    mapping = {"labels.csv": "label,emotion\nWut,angry\nrest,skip\n"}
    clips = read_corpus(tree("ann/wut/1.wav", "ann/sad/1.wav", "ben/rest/1.wav", mapping))
    assert list(clips["emotion"]) == ["sad", "angry"]
    assert "1 of the 3 clips of own were skipped" in caplog.text


def test_no_file_is_passed_over_in_silence(tree, caplog):
    folder = tree("sad/a_1.wav", "sad/a_1.mp3", "sad/a_2.wav", "sad/a_3.xyz", "sad/a_4")
    (folder / "sad" / "loop").symlink_to(folder)
    assert read_corpus(folder)["id"].tolist() == ["sad/a_1.wav", "sad/a_2.wav"]
    assert all(f"sad/{name}" in caplog.text for name in ("a_1.mp3", "a_3.xyz", "a_4"))


def test_a_linked_folder_gives_the_files_own_paths(tree, tmp_path):
    folder = tree("sad/ann/03a01Ta.wav", "sad/ben/08a01Ta.wav")
    (tmp_path / "link").symlink_to(folder)
    for spec in (tmp_path / "link", f"emodb={tmp_path / 'link'}"):
        assert read_corpus(spec).loc[0, "path"] == str(folder / "sad" / "ann" / "03a01Ta.wav")


def test_an_own_folder_may_bear_a_known_name(tree):
    assert read_corpus(tree("korean/sad/a/1.wav", "korean/sad/b/1.wav") / "korean")["speaker"].tolist() == ["a", "b"]


@pytest.fixture
def database():
    """Laid out like audEERING's EmoDB: speakers in a table of their own, emotions in another."""
    audformat = pytest.importorskip("audformat")
    db = audformat.Database("own")
    db.schemes["gender"] = audformat.Scheme(labels=["female", "male"])
    db["speaker"] = audformat.MiscTable(pd.Index([3, 8], dtype="Int64", name="speaker"))
    db["speaker"]["gender"] = audformat.Column(scheme_id="gender")
    db["speaker"]["gender"].set(["male", "female"])
    db.schemes["speaker"] = audformat.Scheme("int", labels="speaker")
    db.schemes["emotion"] = audformat.Scheme(labels=["anger", "sadness"])

    def add(table, scheme, values, *index):
        db[table] = audformat.Table(
            audformat.segmented_index(*index) if index[1:] else audformat.filewise_index(*index)
        )
        db[table][scheme] = audformat.Column(scheme_id=scheme)
        db[table][scheme].set(values)
        return db

    add("files", "speaker", [3, 8, 8], ["wav/a.wav", "wav/b.wav", "wav/c.wav"])
    return add


@pytest.mark.parametrize("storage", ["csv", "parquet"])
def test_audformat_files(tmp_path, database, storage):
    db = database("emotion", "emotion", ["anger", "sadness", None], ["wav/a.wav", "wav/b.wav", "wav/c.wav"])
    db.save(tmp_path / "own", storage_format=storage)
    (tmp_path / "own" / "db.emotion.pkl").write_bytes(b"never opened")
    clips = read_corpus(tmp_path / "own")
    assert clips[["id", "speaker", "gender", "emotion"]].to_numpy().tolist() == [
        ["wav/a.wav", "3", "male", "angry"],
        ["wav/b.wav", "8", "female", "sad"],
    ]
    assert clips["path"].iloc[0] == str(tmp_path / "own" / "wav" / "a.wav")


def test_audformat_segments(tmp_path, database):
    database("turns", "emotion", ["anger", "sadness"], ["wav/b.wav"] * 2, ["0s", "1.5s"], ["1.5s", pd.NaT]).save(
        tmp_path
    )
    clips = read_corpus(tmp_path)
    assert clips[["id", "speaker", "start", "end"]].astype(object).fillna("").to_numpy().tolist() == [
        ["wav/b.wav@0-1.5", "8", 0, 1.5],
        ["wav/b.wav@1.5-", "8", 1.5, ""],
    ]


def test_cremad_in_audformat_gives_the_desired_emotion(tree):
    """Laid out like audEERING's CREMA-D: a table for each split and kind of rater, and the speaker's sex."""
    audformat = pytest.importorskip("audformat")
    files = ["1001/1001_DFA_ANG_XX.wav", "1002/1002_DFA_SAD_XX.wav"]
    db = audformat.Database("crema-d")
    db.schemes["speaker"] = audformat.Scheme(labels={1001: {"sex": "male"}, 1002: {"sex": "female"}})
    db.schemes["emotion"] = audformat.Scheme(labels=["anger", "sadness", "no_agreement"])
    db.schemes["arousal"] = audformat.Scheme("float")
    for table, column, rows, values in [
        ("files", "speaker", files, [1001, 1002]),
        ("emotion.categories.desired.train", "emotion", files[:1], ["anger"]),
        ("emotion.categories.desired.test", "emotion", files[1:], ["sadness"]),
        ("emotion.categories.train", "emotion.0", files[:1], ["sadness"]),
        ("emotion.categories.face.test.gold_standard", "emotion", files[1:], ["no_agreement"]),
        ("ratings", "arousal", files, [0.75, 0.25]),
    ]:
        db[table] = audformat.Table(audformat.filewise_index(rows))
        db[table][column] = audformat.Column(scheme_id=column.split(".")[0])
        db[table][column].set(values)
    db.save(folder := tree(*files))
    clips = read_corpus(folder).sort_values("id", ignore_index=True)
    expected = [["1001", "angry", "male", 0.75], ["1002", "sad", "female", 0.25]]
    assert clips[["speaker", "emotion", "gender", "arousal"]].to_numpy().tolist() == expected
    columns = ["path", "speaker", "emotion"]
    pd.testing.assert_frame_equal(read_corpus(f"cremad={folder}")[columns], clips[columns])


def test_audformat_without_one_emotion_and_speaker_a_clip_is_refused(tmp_path, database):
    database("more", "speaker", [3], ["wav/a.wav"]).save(tmp_path / "unlabelled")
    database("first", "emotion", ["anger", "anger"], ["wav/a.wav", "wav/z.wav"]).save(tmp_path / "nameless")
    database("second", "emotion", ["sadness"], ["wav/a.wav"]).save(tmp_path / "disputed")
    for name, message in {
        "unlabelled": "no labels",
        "nameless": "no speaker for wav/z",
        "disputed": "one emotion",
    }.items():
        with pytest.raises(SercompError, match=message):
            read_corpus(tmp_path / name)


def test_a_header_is_only_read_as_data(tree, database):
    with pytest.raises(SercompError, match="could not determine a constructor"):
        read_corpus(tree({"db.yaml": "name: !!python/name:builtins.len"}))


def test_missing_audformat_says_how_to_get_it(tree, monkeypatch):
    monkeypatch.setitem(sys.modules, "audformat", None)
    with pytest.raises(SercompError, match="pip install audformat"):
        read_corpus(tree("db.yaml"))
