import datetime

import openpyxl
import pandas as pd
import pytest

from sercomp.corpora.locate import read_corpus
from sercomp.corpora.user import spreadsheet
from sercomp.errors import SercompError

HEADER = "path,speaker,emotion\n"
TIMED = "path;speaker;emotion;start;end\n"
CLEAN = "path,speaker,emotion,gender\naudio/a.wav,03,angry,male\naudio/b é.wav,Zoë,sad,female\naudio/c.wav,Zoë,sad,\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "audio").mkdir()
    for name in ("a.wav", "b é.wav", "c.wav"):
        (tmp_path / "audio" / name).touch()

    def read(content, name="mine.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(tmp_path / name)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_clean_manifest(read, tmp_path):
    clips = read(CLEAN)
    assert clips.loc[0, ["id", "corpus", "speaker", "emotion"]].tolist() == ["audio/a.wav", "mine", "03", "angry"]
    assert clips.loc[1, "path"] == str(tmp_path / "audio" / "b é.wav")
    assert clips["gender"].isna().tolist() == [False, False, True]


SAVED_OTHERWISE = {
    "semicolons and a mark": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "titles": "sep=,\nMy study; spring\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "spaces": CLEAN.replace(",", " \u00a0, "),
    "headings": CLEAN.replace("path,speaker,emotion,gender", "File name,Speaker_ID,LABEL,Sex"),
    "spellings": CLEAN.replace("angry", "Anger").replace("sad", "SADNESS.").replace(",male", ",M"),
    "backslashes": CLEAN.replace("audio/", ".\\audio\\"),
    "case of paths": CLEAN.replace("audio/a.wav", "Audio/A.WAV"),
    "case of a speaker": CLEAN.replace("c.wav,Zoë", "c.wav,ZOË"),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("ë", "e\u0308"),
    "two files joined": CLEAN.replace("audio/c", "path,speaker,emotion,gender\naudio/c"),
    "more columns": CLEAN.replace("gender\n", "gender,label,,\n").replace("female\n", 'female,"a, b",x\n'),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_it_reads_the_same_however_it_was_saved(read, way):
    pd.testing.assert_frame_equal(read(SAVED_OTHERWISE[way]), read(CLEAN))


def test_a_workbook_reads_like_its_csv(read, tmp_path):
    rows = [["My study"], [], *([None, *line.split(",")] for line in CLEAN.splitlines())]
    path = workbook(tmp_path / "mine.xlsx", notes=[["Recorded in May"]], clips=rows)
    pd.testing.assert_frame_equal(read_corpus(path), read(CLEAN))


def test_excels_numbers_and_clock_times(read, tmp_path):
    times = [datetime.time(0, 1, 2, 500_000), datetime.timedelta(seconds=64)]
    rows = [TIMED.strip().split(";"), ["a.wav", 3, "sad", 0.1 + 0.2, 10.0], ["a.wav", 3.0, "sad", *times]]
    clips = read_corpus(workbook(tmp_path / "mine.xlsx", clips=rows))
    assert clips["id"].tolist() == ["a.wav@0.3-10", "a.wav@62.5-64"]
    # Excel drops the zero of 03, and the guard against leaks must still know the speaker.
    assert set(clips["person"]) == {read(CLEAN).loc[0, "person"]}


@pytest.mark.parametrize(
    "cells", ["1234.5;1240", "1234,5;1240", "1.234,5;1.240", "1,234.5;1,240", "20:34.5;0:20:40", "1234.5 s;1.24E+03"]
)
def test_times_as_people_write_them(read, cells):
    clips = read(f"{TIMED}a.wav;1;sad;{cells}\nb.wav;1;sad;;\n".replace("start;end", "Start (s);stop"))
    assert clips.loc[0, ["id", "start", "end"]].tolist() == ["a.wav@1234.5-1240", 1234.5, 1240]
    assert clips.loc[1, "id"] == "b.wav"


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("start;duration", "61.8;2.45"),
        ("offset;duration", "61,8;2,45"),
        ("Onset;Offset", "61.8;64.25"),
        ("begin;stop;dur", "61.8;64.25;2.5"),
        ("end;length", "64.25;2.45"),
        ("t0;len", "61.8 seconds;2450msec"),
        ("start;end", "\uff16\uff11\uff0e\uff18;\u0666\u0664.25"),
        ("beginning;ending_point", "61.8;64.25"),
        ("tmin;tmax", "61.8;64.25"),
        ("start_ms;end_ms", "61800;64250"),
        ("segmentStartTime;Duration [msec]", "61.8;2450"),
        ("start;end", "61800 ms;64.25s"),
        ("start;end", "0 days 00:01:01.800000;0 days 00:01:04.250000"),
        ("from;to", "00:01:01,800;1:04,25"),
        ("Begin Time - hh:mm:ss.ms;Begin Time - msec;Duration - ss.msec", "00:01:01.800;61800;2.45"),
    ],
)
def test_times_as_tools_write_them(read, headings, cells, caplog):
    clips = read(f"path;speaker;emotion;{headings}\na.wav;1;sad;{cells}")
    assert clips.loc[0, ["id", "start", "end"]].tolist() == ["a.wav@61.8-64.25", 61.8, 64.25]
    assert not caplog.text


@pytest.mark.parametrize("end", ["", "NaT", "NA", "nan", "-1", "-1.0"])
def test_ways_to_say_the_files_end(read, end):
    assert read(f"{TIMED}a.wav;1;sad;0 days;{end}\nb.wav;1;sad;2;{end}")["id"].tolist() == ["a.wav", "b.wav@2-"]
    assert read(f"{TIMED}a.wav;1;sad;;{end}")[["start", "end"]].isna().all(axis=None)


@pytest.mark.parametrize("heading", ["duration", "audio_duration", "length", "Timestamp", "start date", "from"])
def test_a_time_that_places_no_clip_is_reported(read, heading, caplog):
    assert "end" not in read(f"path,speaker,emotion,{heading}\na.wav,1,sad,2.5")
    assert f"{heading!r} of mine.csv is not used" in caplog.text


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("closed_after", [1, 4])
@pytest.mark.parametrize("suffix", [".wav", ""])
def test_two_stray_quotation_marks_swallow_no_rows(read, place, closed_after, suffix):
    rows = [HEADER.strip().split(","), *([f"{number}{suffix}", "1", "sad"] for number in range(6))]
    texts = ["text", '"Oh no', *["fine"] * 5]
    texts[1 + closed_after] = 'she said"'
    lines = [",".join([*row[:place], text, *row[place:]]) for row, text in zip(rows, texts, strict=True)]
    with pytest.raises(SercompError, match="row 2: a quotation mark"):
        read("\n".join(lines))


def test_a_cell_may_hold_several_lines(read):
    clips = read('path,speaker,emotion,text\na.wav,1,sad,"Well, yes,\nsad, so sad, ""no"", more"\nb.wav,1,angry,')
    assert clips["id"].tolist() == ["a.wav", "b.wav"]


def test_ratings_and_votes_are_kept(read):
    clips = read(
        "path;speaker;emotion;Activation;valence;dominance;votes_sad\na.wav;1;sad;2,5;-1;low;7\nb;1;sad;NA;0;;"
    )
    assert clips.loc[0, ["arousal", "valence", "dominance", "votes_sad"]].tolist() == [2.5, -1, "low", 7]
    assert clips.loc[1, ["arousal", "dominance", "votes_sad"]].isna().all()


def test_predictions_with_a_speaker_are_a_manifest(read):
    rows = [
        "a.wav,1.0,0.5,2.0,sad,0.9,0.1,0.9,,ann",
        "a.wav,right,0.5,2.0,angry,0.8,0.8,0.2,,ben",
        "b.wav,,0.0,3,sad,,,,,ann",
    ]
    clips = read("\n".join(["path,channel,start,end,emotion,confidence,angry,sad,note,speaker", *rows]))
    assert clips["id"].tolist() == ["a.wav@0.5-2#1", "a.wav@0.5-2#2", "b.wav@0-3"]
    assert clips["channel"].fillna(0).tolist() == [1, 2, 0]


def test_paths_from_the_working_folder_are_followed_only_in_predictions(read, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)
    predictions = "path,speaker,emotion,confidence\naudio/a.wav,1,sad,0.9\naudio/deleted.wav,1,sad,0.8"
    pd.testing.assert_frame_equal(read(predictions, "out/mine.csv"), read(predictions))
    with pytest.raises(SercompError, match=r"row 2: 'audio/a.wav' is in .* Move the manifest there"):
        read(CLEAN, "out/mine.csv")


def test_a_time_beside_a_start_and_an_end_is_not_used(read, caplog):
    assert read("path,speaker,emotion,time,start,end\na.wav,1,sad,14:05,1,2")["id"].tolist() == ["a.wav@1-2"]
    assert "'time' of mine.csv is not used" in caplog.text


def test_a_file_has_one_path_however_it_is_reached(read, tmp_path):
    audio, deep = tmp_path / "audio", tmp_path / "train" / "deep"
    deep.mkdir(parents=True)
    (tmp_path / "train" / "folder").symlink_to(audio)
    (tmp_path / "train" / "link.wav").symlink_to(audio / "a.wav")
    (tmp_path / "train" / "down").symlink_to(audio)
    for written in ("../audio/a.wav", "deep/../../AUDIO/A.wav", "Folder/a.wav", "link.wav", "down/../audio/a.wav"):
        assert read(f"{HEADER}{written},1,sad", "train/mine.csv").loc[0, "path"] == str(audio / "a.wav")
    with pytest.raises(SercompError, match=r"row 3: 'link.wav' is listed twice"):
        read(f"{HEADER}{audio / 'a.wav'},1,sad\nlink.wav,1,sad", "train/mine.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"Title\n\n{HEADER}a.wav,1,sad\nb.wav,,sad", "row 5: the speaker is missing"),
        (f"{HEADER}a.wav,#N/A,sad", "row 2: the speaker is missing"),
        (f"{HEADER}a.wav,1,exc\nb.wav,1,xxx", r"row 2: unknown emotion 'exc'.*'exc', 'xxx'.*mine.labels.csv"),
        (f"{HEADER}a.wav,1,sad\n./a.wav,1,angry", "row 3: 'a.wav' is listed twice"),
        (f"{HEADER}a.wav,03,sad\nb.wav,3,sad", "row 3: the speaker '3' may be '03'"),
        (f"{HEADER}a.wav,1.23E+11,sad", "row 2: Excel has rounded"),
        (f"{HEADER}a.wav,Doe, Jo,sad", "row 2: there are more cells than headings"),
        (f"{HEADER}C:\\audio\\a.wav,1,sad", "row 2: .* Windows drive"),
        ('path,speaker,emotion,note\na.wav,1,sad,"oh\nb.wav,1,sad,', "row 2: a quotation mark"),
        ("path,speaker,emotion,Emotion\na.wav,1,sad,angry", "row 1: 'emotion' and 'Emotion'"),
        (f"a.wav,1,sad\n{HEADER}b.wav,1,sad", "row 2: there are clips above this header"),
        ("path,speaker,emotion,start_frame,end_frame\na.wav,1,sad,0,900", "'start_frame' looks like a time"),
        ("path,speaker,emotion,start,EndSample\na.wav,1,sad,0,900", "'EndSample' looks like a time"),
        ("path,speaker,emotion,start,duration (frames)\na.wav,1,sad,0,900", "looks like a time"),
        ("path,speaker,emotion,start,length_samples\na.wav,1,sad,0,900", "looks like a time"),
        ("path,speaker,emotion,time,duration\na.wav,1,sad,4,2", "'time' looks like a time"),
        ("path,speaker,emotion,Timestamp (ms),end\na.wav,1,sad,4,9", "'Timestamp .ms.' looks like a time"),
        ("path,speaker,emotion,segment_position,length\na.wav,1,sad,4,2", "'segment_position' looks like a time"),
        ("path,speaker,emotion,start,seconds\na.wav,1,sad,4,2", "'seconds' looks like a time"),
        ("path,speaker,emotion,In,Out\na.wav,1,sad,4,6", "'In' looks like a time"),
        ("path,speaker,emotion,t1,t2\na.wav,1,sad,4,6", "row 2: 't2' gives '6', and another column another end"),
        ("path,speaker,emotion,offset\na.wav,1,sad,2", "an offset alone"),
        ("path,speaker,emotion,start,Ende\na.wav,1,sad,0,1\na.wav,1,sad,2,3", "row 3: .* several starts"),
        ("path,speaker,emotion,start,stop,duration\na.wav,1,sad,0,48000,3", "row 2: .* duration disagree"),
        ("path,speaker,emotion,start,start,end\na.wav,1,sad,0,5,9", "row 2: .* another start"),
        ("path,speaker,emotion,channel\na.wav,1,sad,0", "row 2: the channel '0' is not a number counted from 1"),
        ("path,speaker,emotion,arousal\na.wav,1,sad,2\nb.wav,1,sad,?", r"row 3: the arousal '\?' is no number"),
        (f"{TIMED}a.wav;1;sad;00:00:01:12;2", "row 2: '00:00:01:12' is not a time"),
        (f"{TIMED}a.wav;1;sad;1,250;2,500", "row 2: the comma in '1,250' may mark decimals or thousands"),
        (f"{TIMED}a.wav;1;sad;0,5;1\nb.wav;1;sad;0.5;1", "row 3: '0.5' has a decimal point"),
        (f"{TIMED}a.wav;1;sad;-1;2", "row 2: '-1' is not a time"),
        (f"{TIMED}a.wav;1;sad;2;2", "row 2: the end '2' is not after the start"),
        ("path,emotion\na.wav,sad", "no header row with the columns path, speaker, emotion"),
        (HEADER, "lists no clips"),
        ("", "no header row"),
        (CLEAN.encode("cp1252"), "Save it as 'CSV UTF-8'"),
        (CLEAN.encode("utf-16"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_doubtful_manifest_gets_its_row_and_cause(read, content, message):
    with pytest.raises(SercompError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


def test_doubtful_workbooks(read, tmp_path):
    with pytest.raises(SercompError, match="not a workbook"):
        read(CLEAN, "mine.xlsx")
    rows = [line.split(",") for line in CLEAN.splitlines()]
    with pytest.raises(SercompError, match="row 2: the speaker is missing"):
        read_corpus(workbook(tmp_path / "error.xlsx", clips=[rows[0], ["a.wav", "#REF!", "sad"]]))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "vast.xlsx")
    with pytest.raises(SercompError, match="unused rows and columns"):
        read_corpus(tmp_path / "vast.xlsx")
    with pytest.raises(SercompError, match="sheets old and new"):
        read_corpus(workbook(tmp_path / "two.xlsx", old=rows, new=rows))


def test_the_size_limit_counts_a_workbook_unpacked(read, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "LARGEST_MEGABYTES", 0.03)
    path = workbook(tmp_path / "big.xlsx", clips=[["x" * 30_000]])
    assert path.stat().st_size < 10_000
    for attempt in (lambda: read_corpus(path), lambda: read(CLEAN + "\n" * 30_000)):
        with pytest.raises(SercompError, match="over the limit"):
            attempt()


def test_a_mapping_beside_the_manifest_renames_and_skips(read, tmp_path, caplog):
    manifest = f"{HEADER}a.wav,1,EXC\nb.wav,,xxx\nc.wav,1,calm\nd.wav,1,ang"
    (tmp_path / "mine.labels.csv").write_text("Label;Emotion\nexc;Happiness\nxxx;skip\ncalm;neutral")
    assert read(manifest)["emotion"].tolist() == ["happy", "neutral", "angry"]
    assert "1 of the 4 clips" in caplog.text
    for mapping, message in (
        ("exc,glad", "row 2: 'glad' is not one"),
        ("exc,sad\nEXC,happy", "row 3: 'EXC' was given"),
    ):
        (tmp_path / "mine.labels.csv").write_text(f"label,emotion\n{mapping}")
        with pytest.raises(SercompError, match=f"mine.labels.csv, {message}"):
            read(manifest)
