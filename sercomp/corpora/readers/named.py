"""Corpora whose files or folders are named after the speaker and the emotion."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sercomp.corpora.corpus import GENDERS, Rows
from sercomp.corpora.files import find_file, matching_audio
from sercomp.corpora.table import standard_emotion
from sercomp.errors import SercompError


def emodb(folder: Path) -> Rows:
    """``03a01Fa`` is speaker, sentence, emotion and take. ``recognised`` is the share of 20 listeners who agreed."""
    recognised = {}
    if listing := find_file(folder, "erkennung.txt"):
        rows = (line.split() for line in listing.read_text(encoding="latin-1").splitlines()[1:])
        recognised = {Path(row[1]).stem: float(row[2].replace(",", ".")) / 100 for row in rows if len(row) >= 3}
    codes = {"W": "angry", "L": "bored", "E": "disgusted", "A": "fearful", "F": "happy", "T": "sad", "N": "neutral"}
    for clip in _clips(folder, r"(?P<speaker>\d\d)(?P<sentence>[ab]\d\d)(?P<emotion>[WLEAFTN])[a-z]", codes):
        gender = "male" if clip["speaker"] in ("03", "10", "11", "12", "15") else "female"
        yield clip | {"gender": gender, "recognised": recognised.get(clip["id"])}


def ravdess(folder: Path) -> Rows:
    """Modality, channel, emotion, intensity, sentence, repetition and actor, as two digits each."""
    # RAVDESS has two sentences, two repetitions and 24 actors.
    _refuse(folder, r"03-01-0\d-0\d-(03-0\d-\d\d|0\d-03-\d\d|0\d-0\d-(2[5-9]|3\d))", "BanglaSER", "RAVDESS")
    # Only audio-only (03) speech (01): the videos repeat the same takes, and song is another task.
    pattern = r"03-01-0(?P<emotion>[1-8])-0[12]-(?P<sentence>0[12])-0[12]-(?P<speaker>\d\d)"
    emotions = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised")
    for clip in _clips(folder, pattern, dict(zip("12345678", emotions, strict=True))):
        yield clip | {"gender": "male" if int(clip["speaker"]) % 2 else "female"}


def bangla(folder: Path) -> Rows:
    """Named like RAVDESS, but with other codes for the emotions."""
    # BanglaSER has five emotions, each at one intensity.
    _refuse(folder, r"03-01-(0[125]-02|0[34]-01|0[678]-0[12])(-\d\d){3}", "RAVDESS", "BanglaSER")
    # Three files start with 01 for 03.
    pattern = r"0[13]-01-0(?P<emotion>[1-5])-0[12]-(?P<sentence>0[123])-0[123]-(?P<speaker>\d\d)"
    for clip in _clips(folder, pattern, {"1": "happy", "2": "sad", "3": "angry", "4": "surprised", "5": "neutral"}):
        # Actor 19 shares recordings with 13 and with 16, so no split may part them.
        person = "13" if clip["speaker"] in ("16", "19") else clip["speaker"]
        gender = "male" if int(clip["speaker"]) % 2 else "female"
        yield clip | {"id": "03" + clip["id"][2:], "person": person, "gender": gender}


def cremad(folder: Path) -> Rows:
    """``1001_DFA_ANG_XX`` is actor, sentence, emotion and level."""

    def mended(clip: str) -> str:
        """Old copies have ``1040_ITH_SAD_X``, one letter short."""
        return clip + "X" if clip.endswith("_X") else clip

    genders, votes = _genders(find_file(folder, "VideoDemographics.csv"), "ActorID", "Sex"), {}
    if listing := find_file(folder, "tabulatedVotes.csv"):
        table = pd.read_csv(listing, index_col=0)
        # Rows from 200001 are the votes of raters who saw the face. Each emotion is headed by its initial.
        heard = table[table.index < 200_000].set_index("fileName")[list("ADFHNS")].rename(index=mended)
        heard.columns = [f"votes_{name}" for name in ("angry", "disgusted", "fearful", "happy", "neutral", "sad")]
        votes = heard.to_dict("index")
    pattern = r"(?P<speaker>1\d{3})_(?P<sentence>[A-Z]{3})_(?P<emotion>ANG|DIS|FEA|HAP|NEU|SAD)_(?:LO|MD|HI|XX?)"
    for clip in _clips(folder, pattern):
        name = mended(clip["id"])
        yield clip | {"id": name, "gender": genders.get(clip["speaker"])} | votes.get(name, {})


def tess(folder: Path) -> Rows:
    """``OAF_back_angry`` is speaker, word and emotion."""
    pattern = r"(?P<speaker>OAF?|YAF)_(?P<sentence>[a-z]+)_(?P<emotion>angry|disgust|fear|happy|neutral|ps|sad)"
    for clip in _clips(folder, pattern, {"ps": "surprised"}):
        # OA_bite_neutral is a misspelt clip of OAF, not a third speaker.
        yield clip | {"speaker": "OAF" if clip["speaker"] == "OA" else clip["speaker"], "gender": "female"}


def nemo(folder: Path) -> Rows:
    """``EB0_anger_1`` is speaker, emotion and sentence."""
    genders = _genders(find_file(folder, "data.tsv"), "speaker_id", "gender", sep="\t")
    pattern = r"(?P<speaker>[A-Z]{2}\d)_(?P<emotion>anger|fear|happiness|neutral|sadness|surprised)_(?P<sentence>\d+)"
    return (clip | {"gender": genders.get(clip["speaker"])} for clip in _clips(folder, pattern))


def urdu(folder: Path) -> Rows:
    """``SM1_F10_A010`` is speaker with gender, file, and emotion with a running number."""
    codes = {"A": "angry", "H": "happy", "N": "neutral", "S": "sad"}
    for clip in _clips(folder, r"(?P<speaker>S(?P<gender>[MF])\d+)_F\d+_(?P<emotion>[AHNS])\d+", codes):
        # Numbers 2k-1 and 2k are the halves of one segment.
        half = clip["id"].split("_")[-1]
        yield clip | {"segment": f"{half[0]}{(int(half[1:]) + 1) // 2}"}


def korean(folder: Path) -> Rows:
    """``nea00201`` is speaker and number, and each hundred numbers are one emotion."""
    for path, match in matching_audio(folder, r"(em[abfgh]|ne[a-ek-o])00(?!000)([0-3]\d\d|400)"):
        speaker, number = match[1], int(match[2])
        yield {
            "id": path.stem,
            "path": path,
            "speaker": speaker,
            "emotion": ("neutral", "happy", "sad", "angry")[(number - 1) // 100],
            "gender": "female" if speaker[2] in "abcde" else "male",
            # The em speakers read one neutral script in every emotion; the ne speakers have a script for each.
            "sentence": f"em{(number - 1) % 100 + 1}" if speaker.startswith("em") else f"ne{number}",
        }


def emovo(folder: Path) -> Rows:
    """``tri-f1-n5`` is emotion, speaker with gender, and sentence."""
    pattern = r"(?P<emotion>rab|gio|tri|pau|sor|neu|dis)-(?P<speaker>(?P<gender>[fm])\d)-(?P<sentence>[a-z]\d)"
    return _clips(folder, pattern, {"rab": "angry", "gio": "happy", "tri": "sad", "pau": "fearful", "sor": "surprised"})


def eyase(folder: Path) -> Rows:
    """``Female02/fm01_sad (9)`` is speaker with gender, then emotion and take."""
    # Female02's files carry Female01's prefix, so only the folder tells the speaker.
    pattern = r"(?P<speaker>(?P<gender>Female|Male)\d\d)/(?:.+/)?[a-z]+\d\d_(?P<emotion>ang|hap|neu|sad) ?\(\d+\)"
    for clip in _clips(folder, pattern):
        yield clip | {"id": "_".join([clip["speaker"], *re.findall(r"[a-z\d]+", clip["id"])[1:]])}


def savee(folder: Path) -> Rows:
    """``JE/sa03`` or ``JE_sa03`` is speaker, emotion and number."""
    emotions = ("angry", "disgusted", "fearful", "happy", "neutral", "sad", "surprised")
    codes = dict(zip(("a", "d", "f", "h", "n", "sa", "su"), emotions, strict=True))
    for clip in _clips(folder, r"(?P<speaker>DC|JE|JK|KL)[/_](?P<emotion>[adfhn]|sa|su)\d\d", codes):
        yield clip | {"id": f"{clip['speaker']}_{clip['id'].split('_')[-1]}", "gender": "male"}


def enterface(folder: Path) -> Rows:
    """Videos in ``subject 3/anger/sentence 2``. The folders count, since some files are misnamed."""
    # Subject 6 was never cut into sentences.
    pattern = r"subject (\d+)/(anger|disgust|fear|happiness|sadness|surprise)/(?:sentence (\d)/)?[^/]+"
    for path, match in matching_audio(folder, pattern):
        speaker, label, number = match.groups()
        clip = {"id": match[0].lstrip("/"), "path": path, "speaker": speaker, "emotion": standard_emotion(label)}
        # Each emotion has five sentences of its own.
        yield clip | {"sentence": number and f"{label} {number}"}


def _clips(folder: Path, pattern: str, codes: Mapping[str, str] | None = None) -> Rows:
    """A row for each clip whose name matches, with the pattern's named groups as columns.

    The group ``emotion`` is one of ``codes`` or a spelling in the vocabulary. ``gender`` opens with F or M.
    """
    for path, match in matching_audio(folder, pattern):
        fields = match.groupdict()
        emotion = (codes or {}).get(fields["emotion"]) or standard_emotion(fields["emotion"])
        gender = GENDERS.get(fields.pop("gender", "")[:1].upper())
        yield {"id": path.stem, "path": path, "gender": gender, **fields, "emotion": emotion}


def _refuse(folder: Path, pattern: str, its_corpus: str, wanted: str) -> None:
    """Stop at a name that only a look-alike corpus has, since that corpus's other clips would get wrong labels."""
    for path, _ in matching_audio(folder, pattern):
        raise SercompError(f"{path} is named like a clip of {its_corpus}, not of {wanted}. Give each its own folder.")


def _genders(listing: Path | None, speaker: str, gender: str, sep: str = ",") -> dict[str, str]:
    """Each speaker's gender, from two columns of a table that a copy may lack."""
    if listing is None:
        return {}
    table = pd.read_csv(listing, sep=sep, dtype=str)
    return dict(zip(table[speaker].str.strip(), table[gender].str.strip().str.lower(), strict=True))
