"""The open corpora: each oddity on a generated tree, then the real files where they are on disk."""

import pytest
import soundfile

from sercomp.audio.decode import decode
from sercomp.audio.speech import load_speech
from sercomp.cli import main
from sercomp.corpora.locate import is_on_disk, read_corpus
from sercomp.corpora.registry import CORPORA, OPEN_CORPORA
from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.errors import AudioError, SercompError


def test_emodb_with_its_listeners_table(read_tree):
    heard = "Satz\terkannt\tnatürlich\n1\t03a01Fa.wav\t90,00\xa0%\t77,78\xa0%\n2\t99z99Wa.wav\t10,00\xa0%\n\n"
    clips = read_tree("emodb", "wav/03a01Fa.wav", "wav/16b10Lb.wav", "lablaut/03a01Faxx.wav", {"erkennung.txt": heard})
    columns = ["speaker", "emotion", "gender", "sentence"]
    assert clips[columns].to_numpy().tolist() == [["03", "happy", "male", "a01"], ["16", "bored", "female", "b10"]]
    assert clips["recognised"].iloc[0] == 0.9
    assert clips["recognised"].isna().iloc[1]


def test_emodb_codes_are_german(read_tree):
    clips = read_tree("emodb", *(f"08a01{code}a.wav" for code in "AEFLNTW"))
    assert list(clips["emotion"]) == ["fearful", "disgusted", "happy", "bored", "neutral", "sad", "angry"]


def test_ravdess_keeps_one_copy_of_audio_only_speech(read_tree):
    clips = read_tree(
        "ravdess",
        "Actor_01/03-01-05-01-02-01-01.wav",
        "audio_speech_actors_01-24/Actor_01/03-01-05-01-02-01-01.wav",
        "Actor_02/03-01-02-02-01-01-02.wav",
        "song/03-02-05-01-02-01-01.wav",
        "video/01-01-05-01-02-01-01.mp4",
    )
    expected = [["02", "calm", "female", "01"], ["01", "angry", "male", "02"]]
    assert clips[["speaker", "emotion", "gender", "sentence"]].to_numpy().tolist() == expected


def test_cremad_mends_the_short_name_and_takes_the_votes_on_the_voice(read_tree):
    votes = (
        '"","A","D","F","H","N","S","fileName"\n"100001",0,0,1,0,2,7,"1040_ITH_SAD_X"\n'
        '"200001",9,0,0,0,0,0,"1040_ITH_SAD_X"\n"300001",0,9,0,0,0,0,"1040_ITH_SAD_X"\n'
    )
    listings = {"processedResults/tabulatedVotes.csv": votes, "VideoDemographics.csv": "ActorID,Sex\n1040,Male\n"}
    copies = ["AudioMP3/1040_ITH_SAD_XX.mp3", "AudioWAV/1040_ITH_SAD_X.wav", "VideoFlash/1040_ITH_SAD_XX.flv"]
    (clip,) = read_tree("cremad", *copies, listings).to_dict("records")
    assert (clip["id"], clip["emotion"], clip["gender"], clip["sentence"]) == ("1040_ITH_SAD_XX", "sad", "male", "ITH")
    assert (clip["votes_sad"], clip["votes_neutral"], clip["votes_angry"]) == (7, 2, 0)
    assert clip["path"].endswith(".wav")


def test_cremads_lfs_pointers_are_named_as_such(read_tree):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 65176\n"
    with pytest.raises(AudioError, match="Git LFS pointer"):
        decode(read_tree("cremad", {"1001_DFA_ANG_XX.wav": pointer})["path"].iloc[0])


def test_tess_has_two_speakers_and_pleasant_surprise(read_tree):
    clips = read_tree("tess", "OA_bite_neutral.wav", "OAF_back_ps.wav", "YAF_back_fear.flac", "._YAF_back_sad.wav")
    expected = [["OAF", "surprised", "back"], ["OAF", "neutral", "bite"], ["YAF", "fearful", "back"]]
    assert clips[["speaker", "emotion", "sentence"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(("rate", "form", "n_channels"), [(24_414, "AIFF", 1), (96_000, "WAV", 1), (48_000, "WAV", 2)])
def test_the_odd_files_of_tess_and_ravdess_decode(read_tree, rate, form, n_channels):
    path = read_tree("tess", "YAF_germ_angry.wav")["path"].iloc[0]
    soundfile.write(path, [[0.25] * n_channels] * (rate // 10), rate, format=form)
    assert decode(path).resampled().shape == (1600,)


def test_nemo_strips_its_table(read_tree):
    listing = {"data.tsv": "file_id\tspeaker_id\tgender\n EB0_anger_1.wav\t EB0\tfemale\n"}
    (clip,) = read_tree("nemo", "samples/EB0_anger_1.wav", listing).to_dict("records")
    assert (clip["speaker"], clip["emotion"], clip["gender"], clip["sentence"]) == ("EB0", "angry", "female", "1")


def test_urdu_pairs_the_halves_of_a_segment(read_tree):
    clips = read_tree("urdu", "SM1_F10_A010.wav", "SM1_F11_A011.wav", "SM1_F9_A09.wav", "SF2_F1_S09.wav")
    assert list(clips["segment"]) == ["S5", "A5", "A6", "A5"]
    assert list(clips["gender"]) == ["female", "male", "male", "male"]


def test_bangla_has_its_own_codes_and_three_misnamed_files(read_tree):
    names = ["03-01-01-01-03-03-34", "03-01-02-01-01-01-01", "03-01-03-02-01-01-01", "01-01-04-02-03-01-15"]
    clips = read_tree("bangla", *(f"{name}.wav" for name in [*names, "03-01-05-01-01-01-01"]))
    assert list(clips["emotion"]) == ["happy", "sad", "angry", "surprised", "neutral"]
    assert clips.loc[3, ["id", "speaker", "sentence"]].tolist() == ["03-01-04-02-03-01-15", "15", "03"]


def test_banglas_actors_who_share_recordings_are_one_person(read_tree):
    clips = read_tree("bangla", *(f"03-01-01-01-01-01-{actor}.wav" for actor in (13, 14, 16, 19)))
    assert list(clips["speaker"]) == ["13", "14", "16", "19"]
    assert list(clips["person"]) == ["bangla/13", "bangla/14", "bangla/13", "bangla/13"]


@pytest.mark.parametrize(
    ("name", "foreign", "its_corpus"),
    [
        *(("ravdess", clip, "BanglaSER") for clip in ("01-01-03-01-01", "01-01-01-03-01", "01-01-01-01-25")),
        *(("bangla", clip, "RAVDESS") for clip in ("06-01-01-01-01", "03-01-01-01-01", "05-02-01-01-01")),
    ],
)
def test_ravdess_and_bangla_refuse_each_other(read_tree, name, foreign, its_corpus):
    with pytest.raises(SercompError, match=f"{foreign}.wav is named like a clip of {its_corpus}"):
        read_tree(name, "03-01-01-01-01-01-01.wav", f"03-01-{foreign}.wav")


def test_korean_reads_the_third_hundred_as_sad(read_tree):
    numbers = (1, 100, 101, 200, 201, 300, 301, 400)
    clips = read_tree("korean", *(f"nea{number:05}.wav" for number in numbers), "emf00102.wav", "Main/lmy00001.wav")
    assert clips.loc[0, ["speaker", "emotion", "gender", "sentence"]].tolist() == ["emf", "happy", "male", "em2"]
    assert list(clips["emotion"][1:]) == ["neutral"] * 2 + ["happy"] * 2 + ["sad"] * 2 + ["angry"] * 2


def test_emovo_codes_are_italian(read_tree):
    clips = read_tree("emovo", *(f"m2/{code}-m2-n5.wav" for code in ("dis", "gio", "neu", "pau", "rab", "sor", "tri")))
    assert list(clips["emotion"]) == ["disgusted", "happy", "neutral", "fearful", "angry", "surprised", "sad"]
    assert clips.loc[0, ["speaker", "gender", "sentence"]].tolist() == ["m2", "male", "n5"]


def test_eyase_takes_the_speaker_from_the_folder(read_tree):
    clips = read_tree("eyase", "Female01/fm01_sad (9).wav", "Female02/fm01_sad (9).wav", "Male03/ml03_ang (12).flac")
    expected = [["Female01", "sad", "female"], ["Female02", "sad", "female"], ["Male03", "angry", "male"]]
    assert clips[["speaker", "emotion", "gender"]].to_numpy().tolist() == expected


def test_a_part_never_passes_for_the_whole(tree, monkeypatch, capsys):
    data = tree("emodb/03a01Fa.wav", "tess/readme.txt")
    monkeypatch.setenv("SERCOMP_DATA", str(data))
    assert not is_on_disk("emodb")
    with pytest.raises(SercompError, match=r"1 of the 535 clips.*sercomp download emodb"):
        read_corpus("EmoDB")
    for spec in (f"emodb={data}", data / "emodb"):
        assert read_corpus(spec)[["corpus", "person"]].to_numpy().tolist() == [["emodb-partial", "emodb/03"]]
    assert main(["corpora"]) == 0
    listed = capsys.readouterr().out
    assert all(f"\n{name}: " in listed for name in CORPORA)
    assert "1 of 535 clips on disk" in listed
    assert "Found no labelled TESS audio" in listed


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("emodbb", "Did you mean 'emodb'"),
        ("", "Unknown corpus"),
        ("emodb=", "Give a folder"),
        ("no/such", "no file or folder"),
        ("tess=nowhere", "no folder"),
    ],
)
def test_a_corpus_that_is_not_there_is_explained(spec, message):
    with pytest.raises(SercompError, match=message):
        read_corpus(spec)


PUBLISHED = {
    "emodb": (10, [127, 71, 79, 62]),
    "ravdess": (24, [192, 192, 96, 192]),
    "cremad": (91, [1271, 1271, 1087, 1271]),
    "tess": (2, [400] * 4),
    "nemo": (9, [749, 749, 809, 769]),
    "urdu": (29, [100] * 4),
    "bangla": (34, [306, 306, 242, 306]),
    "korean": (15, [75] * 4),
    "emovo": (6, [84] * 4),
    "eyase": (6, [150, 132, 150, 147]),
}


@pytest.mark.parametrize("corpus", OPEN_CORPORA, ids=lambda corpus: corpus.name)
def test_a_complete_copy_has_the_published_counts(real_clips, corpus):
    clips = real_clips(corpus.name)
    if len(clips) < corpus.n_clips:
        pytest.skip("the copy is partial")
    counts = [int((clips["emotion"] == emotion).sum()) for emotion in FOUR_EMOTIONS]
    assert (len(clips), (clips["speaker"].nunique(), counts)) == (corpus.n_clips, PUBLISHED[corpus.name])
    assert clips["gender"].isin(["female", "male"]).all()
    if corpus.name == "urdu":
        assert (clips.groupby("speaker")["emotion"].nunique() == 1).sum() == 26


def test_cremads_real_silent_and_identical_clips(real_clips):
    paths = real_clips("cremad").set_index("id")["path"]
    with pytest.raises(AudioError, match="silent"):
        load_speech(paths["1076_MTI_SAD_XX"])
    assert decode(paths["1006_TIE_HAP_XX"]).fingerprint() == decode(paths["1006_TIE_NEU_XX"]).fingerprint()
