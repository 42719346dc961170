"""What an audit returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

PROBLEM, WARNING, OK, NOT_CHECKED = SEVERITIES = ("problem", "warning", "ok", "not checked")
FILES_SHOWN = 10


@dataclass(frozen=True)
class Finding:
    """The answer of one check. ``files`` says what is the matter with each clip, by its row in the table."""

    check: str
    severity: str
    text: str
    files: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))


def about_files(check: str, severity: str, files: pd.Series, fault: str, otherwise: str) -> Finding:
    """A finding that stands only if some clips are concerned."""
    return Finding(check, severity, fault, files) if len(files) else Finding(check, OK, otherwise)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def tally(emotions: pd.Series) -> str:
    return ", ".join(f"{emotion} {n:,}" for emotion, n in emotions.value_counts().items())


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The outcome of `audit`. Print it to read it.

    Attributes:
        findings: A row per check, the gravest first: ``check``, ``severity``, ``finding`` and ``n_clips``.
        files: A row per check and clip concerned: ``check``, ``id``, ``detail`` and ``path``.
        clips: The corpus table, with the measurements of each clip whose audio was read.
    """

    findings: pd.DataFrame
    files: pd.DataFrame
    clips: pd.DataFrame

    @classmethod
    def of(cls, clips: pd.DataFrame, findings: list[Finding]) -> "Audit":
        ordered = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
        rows = [(finding.check, finding.severity, finding.text, len(finding.files)) for finding in ordered]
        details = pd.concat({finding.check: finding.files for finding in ordered}, names=["check", "row"])
        files = details.reset_index(name="detail").join(clips.reindex(columns=["id", "path"]), on="row")
        table = pd.DataFrame(rows, columns=["check", "severity", "finding", "n_clips"])
        return cls(table, files[["check", "id", "detail", "path"]], clips)

    def __repr__(self) -> str:
        # A file's name must not be able to steer the terminal.
        return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in self._lines())

    def _lines(self) -> Iterator[str]:
        severities = self.findings["severity"]
        yield (
            f"{', '.join(self.clips['corpus'].unique())}: {counted(len(self.clips), 'clip')}, "
            f"{counted(self.clips['person'].nunique(), 'speaker')}; {counted((severities == PROBLEM).sum(), PROBLEM)}, "
            f"{counted((severities == WARNING).sum(), WARNING)}"
        )
        for check, severity, finding, n_clips in self.findings.itertuples(index=False):
            yield f"[{severity}] {check}: {finding}"
            for file in self.files[self.files["check"] == check].head(FILES_SHOWN).itertuples():
                yield f"    {file.id}: {file.detail}"
            if n_clips > FILES_SHOWN:
                yield f"    and {n_clips - FILES_SHOWN:,} more"
