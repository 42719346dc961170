"""Checks of a corpus's design, which need only its table and the signatures of its clips."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy.stats import entropy

from sercomp.corpora.table import FOUR_EMOTIONS
from sercomp.evaluation.audit.findings import NOT_CHECKED, OK, PROBLEM, WARNING, Finding, about_files, counted, tally
from sercomp.evaluation.copies import Pairs, copies_within, copy_groups, overlapping
from sercomp.evaluation.statistics import FEWEST_SPEAKERS

LOPSIDED_RATIO = 3
#: Shares of the label's entropy that a confound explains, beyond what it would by chance.
WARNING_SHARE, PROBLEM_SHARE = 0.15, 0.5
_SHUFFLES = 99
_USUAL_NAME_SHARE = 0.99


def check_design(clips: pd.DataFrame) -> Iterator[Finding]:
    yield _class_balance(clips["emotion"])
    yield _speaker_balance(clips)
    for column, noun in (("person", "speaker"), ("sentence", "sentence"), ("gender", "gender")):
        yield confound(clips, column, noun)
    overlaps = {(row, other): seconds for row, other, seconds in overlapping(clips, clips) if row > other}
    yield _duplicates(clips, overlaps)
    yield _shared_stretches(clips, overlaps)
    yield _odd_names(clips)


def _class_balance(emotions: pd.Series) -> Finding:
    counts = emotions.value_counts()
    faults = []
    if counts.max() >= LOPSIDED_RATIO * counts.min():
        faults.append(f"The largest class is {counts.max() / counts.min():.1f} times the smallest, so read UAR.")
    if absent := [emotion for emotion in FOUR_EMOTIONS if emotion not in counts]:
        faults.append(f"No clip is {' or '.join(absent)}, so scores will not compare with four-class ones.")
    severity = PROBLEM if len(counts) == 1 else WARNING if faults else OK
    return Finding("class balance", severity, " ".join([f"{tally(emotions)}.", *faults]))


def _speaker_balance(clips: pd.DataFrame) -> Finding:
    counts = clips["person"].value_counts()
    text = f"{counted(len(counts), 'speaker')} with {counts.min():,} to {counts.max():,} clips each."
    if len(counts) == 1:
        remedy = "If there are more, name them in a manifest, or give each a folder."
        text = f"Every clip has the speaker {clips['speaker'].iloc[0]}, so no split can keep speakers apart. {remedy}"
        return Finding("speaker balance", PROBLEM, text)
    faults = []
    if len(counts) < FEWEST_SPEAKERS:
        faults.append(f"An interval needs {FEWEST_SPEAKERS} speakers; scores will speak for these voices only.")
    if counts.max() >= LOPSIDED_RATIO * counts.mean():
        name = clips.loc[clips["person"] == counts.index[0], "speaker"].iloc[0]
        faults.append(f"{name} has {counts.max() / len(clips):.0%} of the clips and will dominate the scores.")
    return Finding("speaker balance", WARNING if faults else OK, " ".join([text, *faults]))


def confound(clips: pd.DataFrame, column: str, noun: str) -> Finding:
    """Whether a column gives the label away."""
    check = f"{noun} and label"
    if column not in clips or (known := clips.dropna(subset=column)).empty:
        return Finding(check, NOT_CHECKED, f"The table names no {noun}s.")
    if known[column].is_unique:
        return Finding(check, OK, f"No {noun} occurs twice.")
    share = explained_share(known[column], known["emotion"])
    text = f"The {noun} explains {share:.0%} of the label, beyond chance."
    if share < WARNING_SHARE:
        return Finding(check, OK, text)
    emotions = known.groupby(column)["emotion"].nunique()
    text += f" {(emotions == 1).sum():,} of {len(emotions):,} {noun}s have one emotion only."
    text += f" A model can score by recognising the {noun}, so keep {noun}s apart between training and test."
    text += " Scaling by speaker would erase the emotion." * (column == "person")
    tied = known[known[column].map(emotions) == 1]
    files = f"{noun} " + tied["speaker" if column == "person" else column].astype(str) + " is always "
    return Finding(check, PROBLEM if share >= PROBLEM_SHARE else WARNING, text, files + tied["emotion"])


def explained_share(groups: pd.Series, labels: pd.Series) -> float:
    """Mutual information as a share of the labels' entropy, with that of shuffled labels taken from both.

    It is 0 unless the real labels beat every shuffle, because small groups explain much by luck.
    """
    group, label = pd.factorize(groups)[0], pd.factorize(labels)[0]
    n_labels, rng = label.max() + 1, np.random.default_rng(0)
    of_groups = entropy(np.bincount(group))

    def left_over(codes: np.ndarray) -> float:
        return entropy(np.bincount(group * n_labels + codes)) - of_groups

    real, shuffled = left_over(label), np.array([left_over(rng.permutation(label)) for _ in range(_SHUFFLES)])
    return float(1 - real / shuffled.mean()) if real < shuffled.min() - 1e-9 else 0.0


def _duplicates(clips: pd.DataFrame, overlaps: Pairs) -> Finding:
    """Clips that hold one recording. Overlapping cuts of one file are left to `_shared_stretches`."""
    if "fingerprint" not in clips:
        return Finding("duplicates", NOT_CHECKED, "There is no audio to compare.")
    fingerprints = clips["fingerprint"].to_numpy()
    pairs = {
        (row, other): share
        for (row, other), share in copies_within(clips, among_packed=True).items()
        if (row, other) not in overlaps or fingerprints[row] == fingerprints[other]
    }
    details: dict[int, str] = {}
    for pair in pairs:
        alike = "samples" if fingerprints[pair[0]] == fingerprints[pair[1]] else "recording, re-saved or cut,"
        for row, other in (pair, pair[::-1]):
            details.setdefault(row, f"{clips['emotion'][row]}, the same {alike} as {clips['id'][other]}")
    copies = clips.assign(group=copy_groups(len(clips), pairs), detail=pd.Series(details, dtype=str))
    copies = copies.dropna(subset="detail").sort_values("group", kind="stable")
    groups = copies.groupby("group")
    disputed = int((groups[["emotion", "person"]].nunique() > 1).any(axis=1).sum())
    fault = f"{counted(len(copies), 'clip')} hold only {counted(groups.ngroups, 'recording')}, "
    fault += f"{disputed:,} of them under different labels or speakers."
    severity = PROBLEM if disputed else WARNING
    return about_files("duplicates", severity, copies["detail"], fault, "No two clips hold the same recording.")


def _shared_stretches(clips: pd.DataFrame, overlaps: Pairs) -> Finding:
    """Clips that the corpus says are parts of one segment, or whose times overlap in one file."""
    details = pd.Series(None, clips.index, dtype=str)
    if "segment" in clips:
        parts = clips[clips["segment"].notna() & clips.duplicated(["corpus", "segment"], keep=False)]
        parts = parts.sort_values("segment", kind="stable")
        details = "part of segment " + parts["segment"].astype(str)
    timed = {row: f"overlaps {clips['id'][other]}" for (row, other), seconds in overlaps.items() if seconds > 0.01}
    details = details.combine_first(pd.Series(timed, dtype=str)).dropna()
    fault = f"{counted(len(details), 'clip')} share a stretch of speech with another, so a random split would leak."
    otherwise = "The table shows no clips that overlap or are parts of one segment."
    return about_files("shared segments", WARNING, details, fault, otherwise)


def _odd_names(clips: pd.DataFrame) -> Finding:
    """Names with a word of another length than nearly all the others have in that place: often a typing slip."""
    paths = clips["path"].dropna() if "path" in clips else pd.Series()
    names = pd.Series([PurePath(path).stem for path in paths.tolist()], paths.index) if len(paths) else clips["id"]
    details = pd.Series(None, clips.index, dtype=str)
    for _, words in names.str.split(r"[_\- ]", regex=True, expand=True).items():
        lengths = words[words.str.isalpha().fillna(False).astype(bool)].str.len()
        if len(lengths) and (lengths == (usual := lengths.mode().iloc[0])).sum() >= _USUAL_NAME_SHARE * len(names):
            odd = words[lengths.index[lengths != usual]]
            details[odd.index] = "the name has " + odd + f" where others have {counted(int(usual), 'letter')}"
    fault = f"The pattern of the names is broken by {counted(details.count(), 'file')}. Check the speaker and label."
    return about_files("file names", WARNING, details.dropna(), fault, "No name stands out from the rest.")
