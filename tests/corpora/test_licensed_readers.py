"""The licensed corpora, on small generated trees. None of these readers has met its real release."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile

from sercomp.audio.decode import decode
from sercomp.corpora.locate import is_on_disk, read_corpus
from sercomp.corpora.readers.rated import turn_rating, with_emotions
from sercomp.errors import LeakError, SercompError
from sercomp.evaluation.guards import require_separate
from sercomp.evaluation.protocol import evaluate
from sercomp.features.featureset import FeatureSet


def rows(clips, *columns):
    return clips[list(columns)].astype(object).fillna("").to_numpy().tolist()


def iemocap_dialog(dialog, **turns):
    text = "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\r\n\r\n" + "".join(
        f"[6.2901 - 8.2357]\t{dialog}_{turn}\t{code}\t[1.5000, 4.0000, 3.0000]\r\n"
        "C-E2:\tNeutral;\t()\r\nA-E3:\tval 3; act 2; dom  2;\t()\r\n\r\n"
        for turn, code in turns.items()
    )
    session = f"Session{dialog[4]}"
    return {
        f"{session}/dialog/EmoEvaluation/{dialog}.txt": text,
        f"{session}/dialog/EmoEvaluation/._{dialog}.txt": "\x00\x05\xff",
        f"{session}/dialog/transcriptions/{dialog}.txt": f"{dialog}_F000 [006.2901-008.2357]: [LAUGHTER]\n",
        f"{session}/dialog/wav/{dialog}.wav": "",
        **{f"{session}/sentences/wav/{dialog}/{dialog}_{turn}.wav": "" for turn in turns},
    }


IEMOCAP = iemocap_dialog("Ses01F_impro01", F000="exc", M000="fru") | iemocap_dialog("Ses03M_script01_2", F001="xxx")


def test_iemocap(read_tree):
    clips = read_tree("iemocap", IEMOCAP)
    assert rows(clips, "speaker", "gender", "emotion", "label") == [
        ["Ses01F", "female", "happy", "exc"],
        ["Ses01M", "male", "frustrated", "fru"],
        ["Ses03F", "female", "undecided", "xxx"],
    ]
    assert rows(clips, "valence", "arousal", "dominance")[0] == [1.5, 4, 3]
    assert all(path.endswith(f"/{clip}.wav") for clip, path in rows(clips, "id", "path"))


def test_iemocaps_improvised_part_shares_its_folder_and_speakers(tree, monkeypatch):
    folder = tree({f"iemocap/{name}": text for name, text in IEMOCAP.items()})
    monkeypatch.setenv("SERCOMP_DATA", str(folder))
    with pytest.raises(SercompError, match="2 of the 4784 clips"):
        read_corpus("iemocap-impro")
    whole, part = (
        FeatureSet(read_corpus(f"{name}={folder}").assign(fingerprint=name), {}, {})
        for name in ("iemocap", "iemocap-impro")
    )
    assert list(part.clips["id"]) == ["Ses01F_impro01_F000", "Ses01F_impro01_M000"]
    with pytest.raises(LeakError, match="shares 2 speakers"):
        require_separate(whole, part)


@pytest.mark.parametrize("listing", ["Evaluation.txt", "Evalution.txt"])
def test_msp_improv_takes_the_vote_not_the_name(read_tree, listing):
    text = (
        "UTD-IMPROV-S01A-F01-S-FM01.avi; N; A:3.000000; V:2.500000; D:NaN ; N:4.000000;\n"
        "2k9-p1; Angry; Angry,Frustrated; A:1.000000; V:1.000000; D:5.000000; N:NaN;\n\n"
        "UTD-IMPROV-S02H-M03-T-MF01.avi; X; A:1.000000; V:5.000000; D:2.000000; N:NaN;\n"
    )
    audio = ["session1/S01A/S/MSP-IMPROV-S01A-F01-S-FM01.wav", "session3/S02H/T/MSP-IMPROV-S02H-M03-T-MF01.wav"]
    assert rows(
        read_tree("msp-improv", *audio, {listing: text}), "speaker", "emotion", "sentence", "valence", "dominance"
    ) == [
        ["F01", "neutral", "", 2.5, ""],
        ["M03", "undecided", "S02", 5, 2],
    ]


PODCAST = (
    "FileName,EmoClass,EmoAct,EmoVal,EmoDom,SpkrID,Gender,Split_Set\n"
    "MSP-PODCAST_0001_0008.wav,U,2.2,4.0,2.6,30,Male,Test1\n"
    "MSP-PODCAST_0001_0009.wav,A,6.0,1.5,5.0,Unknown,Unknown,Train\n"
    "MSP-PODCAST_0002_0001.wav,S,2.0,2.0,2.0,127,Female,Train\n"
)


@pytest.mark.parametrize("listing", ["labels_consensus.csv", "labels_concensus.csv"])
def test_msp_podcast_leaves_unknown_speakers_out(read_tree, listing):
    audio = [f"Audios/{line.split(',')[0]}" for line in PODCAST.splitlines()[1:]]
    clips = read_tree("msp-podcast", *audio, {f"Labels/{listing}": PODCAST})
    assert rows(clips, "corpus", "speaker", "gender", "emotion", "arousal", "split") == [
        ["msp-podcast", "30", "male", "surprised", 2.2, "Test1"],
        ["msp-podcast", "127", "female", "sad", 2, "Train"],
    ]


def test_labels_without_audio_make_a_copy_partial(tree, monkeypatch):
    data = tree("msp-podcast/MSP-PODCAST_0001_0008.flac", {"msp-podcast/labels_consensus.csv": PODCAST})
    monkeypatch.setenv("SERCOMP_DATA", str(data))
    assert not is_on_disk("msp-podcast")
    with pytest.raises(SercompError, match="1 of the 2 clips"):
        read_corpus("msp-podcast")
    assert list(read_corpus(f"msp-podcast={data}")["corpus"]) == ["msp-podcast-partial"]


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("msp-podcast", {"a.wav": ""}, "no labels_consensus.csv"),
        ("msp-podcast", {"labels_consensus.csv": PODCAST.replace("EmoClass", "Class")}, "not as in the.*EmoClass"),
        ("aibo", {"chunk_labels_5cl_corpus.txt": "Ohm_01_000_00 Z 1"}, "not as in the FAU Aibo release"),
        ("iemocap", {"Ses01F_impro01_F000.wav": ""}, "no labelled IEMOCAP audio"),
        ("recola", {"arousal/P16.csv": ""}, "lacks the timings file of P16"),
        ("recola", {"P16.wav": ""}, "no labelled RECOLA audio"),
    ],
)
def test_missing_or_changed_labels_are_explained(read_tree, name, files, message):
    with pytest.raises(SercompError, match=message):
        read_tree(name, files)


def test_savee_in_folders_or_flat(read_tree):
    clips = read_tree(
        "savee",
        "AudioData/DC/sa01.wav",
        "AudioData/JE/sa01.wav",
        "JE_sa01.wav",
        "JE_n23.wav",
        "KL/su15.wav",
        "Info/a01.wav",
    )
    assert rows(clips, "id", "emotion") == [
        ["DC_sa01", "sad"],
        ["JE_n23", "neutral"],
        ["JE_sa01", "sad"],
        ["KL_su15", "surprised"],
    ]


def test_enterface_trusts_its_folders(read_tree):
    misnamed = [f"subject {speaker}/anger/sentence 1/s12_an_1.avi" for speaker in (11, 12)]
    clips = read_tree("enterface", *misnamed, "subject 6/happiness/s6_ha.avi", "subject 6/happiness/Thumbs.db")
    assert rows(clips, "speaker", "emotion", "sentence") == [
        ["11", "angry", "anger 1"],
        ["12", "angry", "anger 1"],
        ["6", "happy", ""],
    ]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_enterfaces_videos_decode(read_tree):
    (path,) = read_tree("enterface", "subject 1/fear/sentence 1/s1_fe_1.avi")["path"]
    inputs = ["-f", "lavfi", "-i", "color=size=16x16", "-f", "lavfi", "-i", "sine=sample_rate=48000"]
    subprocess.run(["ffmpeg", "-y", "-v", "error", *inputs, "-t", "0.5", "-c:a", "pcm_s16le", path], check=True)
    assert decode(path).seconds == pytest.approx(0.5, abs=0.05)


def test_aibos_speaker_is_school_and_child(read_tree):
    listing = {"chunk_labels_5cl_corpus.txt": "Mont_01_000_00 E 0.6\r\nOhm_01_003_01 P 1\r\n\r\n"}
    clips = read_tree("aibo", "wav/Mont_01_000_00.wav", "wav/Ohm_01_003_01.wav", listing)
    assert rows(clips, "speaker", "emotion", "confidence") == [["Mont_01", "emphatic", 0.6], ["Ohm_01", "happy", 1]]


#: Arousal and valence in each of five seconds: the four quadrants, then the centre.
COURSE = np.array([(0.5, -0.2), (0.5, 0.4), (-0.3, -0.2), (-0.3, 0.4), (0.1, 0.1)])
MEANT = ["angry", "happy", "sad", "calm", "neutral"]
TIMES = np.arange(0, 5, 0.04)


def recola_speaker(speaker):
    files = {f"RECOLA-Audio_timings/{speaker}.csv": "start;stop\n" + "".join(f"{k}.1;{k}.9\n" for k in range(5))}
    for scale, values in zip(("arousal", "valence"), COURSE[TIMES.astype(int)].T, strict=True):
        table = pd.DataFrame({"time": TIMES, "FM1 ": values + 0.1, "FF1 ": values - 0.1})
        files[f"RECOLA-Annotation/emotional_behaviour/{scale}/{speaker}.csv"] = table.to_csv(sep=";", index=False)
    return files | {f"RECOLA-Audio-recordings/{speaker}.wav": ""}


def test_recola_averages_raters_over_turns(read_tree):
    unrated = {"RECOLA-Audio-recordings/P99.wav": "", "RECOLA-Audio_timings/P99.csv": "start;stop\n0;1\n"}
    clips = read_tree("recola", recola_speaker("P16"), unrated)
    np.testing.assert_allclose(clips[["arousal", "valence"]], COURSE)
    assert list(clips["emotion"]) == MEANT
    assert rows(clips, "corpus", "id", "speaker", "start", "end")[1] == ["recola", "P16_002", "P16", 1.1, 1.9]


def test_semaine_takes_the_users_turns_microphone_and_traces(read_tree):
    words = "---recording 3 session 25 user turn 9---\n.\n" + "".join(
        f"---recording 3 session 25 user turn {k + 10}---\n{k}100 {k}400 WELL\n{k}500 {k}900 <SIGH>\n.\n"
        for k in range(5)
    )
    files = {
        "session.xml": '<session recording="3" character="Poppy"/>',
        "wordLevel_alignedTranscript_3_Poppy_user": words,
        "wordLevel_alignedTranscript_3_Poppy_operator": "---recording 3 turn 1---\n0 90 HI\n",
        "2008.12.14_Operator HeadMounted_Poppy.wav": "",
        "2008.12.14_User HeadMounted_Poppy.wav": "",
        "R1S25TOCPoDA.txt": "0.5 9\n",
        "R1S25TUCPoDAn.txt": "0.5 9\n",
    }
    for scale, values in zip("AV", COURSE[TIMES.astype(int)].T, strict=True):
        for rater, bias, step in ((1, 0.1, 1), (2, -0.1, 3)):
            trace = zip(TIMES[::step], values[::step] + bias, strict=True)
            files[f"R{rater}S25TUCPoD{scale}.txt"] = "".join(f" {time:.2f}  {value} \n" for time, value in trace)
    unrated = {"Sessions/26/wordLevel_alignedTranscript_3_Spike_user": words}
    clips = read_tree("semaine", {f"Sessions/25/{name}": text for name, text in files.items()}, unrated)
    np.testing.assert_allclose(clips[["arousal", "valence"]], COURSE)
    assert list(clips["emotion"]) == MEANT
    assert rows(clips, "id", "speaker", "start", "end")[1] == ["25_011", "3", 1.1, 1.9]
    assert "User HeadMounted" in clips["path"].iloc[0]


def test_derived_emotions_ignore_the_scales_units_and_an_unrated_turn_gets_none():
    ratings = np.random.default_rng(0).normal(size=(1000, 2))
    plain, rescaled = (
        [row["emotion"] for row in with_emotions({"arousal": a, "valence": v} for a, v in values)]
        for values in (ratings, [*(ratings * [9, 0.1] + [3, -5]), (turn_rating([pd.Series([1.0], [0.0])], 5, 6), 0)])
    )
    assert plain.count("neutral") == 200
    assert rescaled[-1] == "undecided"
    assert rescaled[:-1] == plain


def test_a_rated_corpus_goes_through_evaluate(tree, real_clips):
    emodb = real_clips("emodb")
    folder = tree(recola_speaker("P16"), recola_speaker("P17"))
    for speaker, path in zip(("P16", "P17"), emodb.loc[emodb["sentence"] == "b03", "path"], strict=False):
        soundfile.write(
            folder / f"RECOLA-Audio-recordings/{speaker}.wav", np.resize(decode(path).samples, 80_000), 16_000
        )
    few = emodb[emodb["sentence"] == "a02"]
    few[["path", "speaker", "emotion"]].to_csv(folder / "source.csv")
    run = evaluate(
        folder / "source.csv", f"recola={folder}", "full", encoder="librosa", seeds=1, measure_gap=False, jobs=1
    )
    assert sorted(run.predictions["id"]) == [
        f"{speaker}_00{turn}" for speaker in ("P16", "P17") for turn in (1, 2, 3, 5)
    ]
