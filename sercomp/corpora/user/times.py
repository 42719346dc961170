"""Find a manifest's time columns by their headings, and read them as seconds."""

import logging
import re
from pathlib import Path

import pandas as pd

from sercomp.corpora.user.spreadsheet import refuse_first
from sercomp.errors import SercompError

log = logging.getLogger(__name__)
#: Two columns that give the same moment may differ by this many seconds, through rounding.
_ROUNDING = 0.5
#: A heading without its spaces and punctuation. ELAN writes the units ``ss.msec`` and ``hh:mm:ss.ms``.
_HEADING = re.compile(
    r"(?:t|time|seg|segment|utt|utterance|turn|clip|speech)?"
    r"(?:(?P<start>start|starting|begin|beginning|beg|onset|from|[tx]min|t0)"
    r"|(?P<end>end|ending|stop|finish|to|[tx]max|t1|t2)"
    r"|(?P<duration>duration|dur|length|len)|(?P<offset>offset))"
    r"(?:time|timestamp|point)?(?:in)?(?P<unit>s|secs?|seconds|ssmsec|(?:hh)?mmss(?:ms)?|ms|msecs?|millis|milliseconds)?"
)
#: What marks any other heading as a time, such as ``start_frame``.
_TIME_WORDS = {
    "start": r"(?i)in( point)?$|(?!.*date).*\b(start|begin|onset|offset)(s?\b|time|frame|sample)",
    "end": r"(?i)(?!.*date).*\b(end|stop|dur|duration|length)(s?\b|time|frame|sample)",
    "other": r"(?i).*\b(time|sec|seconds|ms|start|end)(stamp|code)?s?\b",
}
#: A moment that is not said to be a start or an end, such as ``time (s)``.
_MOMENT = r"(?i)(?!.*(date|day)) *((seg|utt|turn|clip)\w* )?(t|time|timestamp|timecode|position|secs?|seconds)\b"
_CLOCK = r"(?:(?:\d+ days?,? )?\d+:)?\d+:[0-5]\d(?:[.,]\d+)?|0 days"
_POINT = r"(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
_COMMA = r"(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d\d?)?"
#: How pandas, R and databases write a missing value.
MISSING = r"(?i)|NaT|NaN|NA|<NA>|None|NULL"


def read_times(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns ``start`` and ``end`` in seconds, or neither. A missing time is NaN: the file's own edge."""
    roles = _roles(path, list(rows))
    if not roles:
        return rows[[]]
    seconds = _seconds(path, rows[list(roles)])
    times = pd.DataFrame(index=rows.index, columns=["start", "end", "duration"], dtype=float)
    for heading, role in roles.items():
        differs = (times[role] - seconds[heading]).abs() > _ROUNDING
        refuse_first(path, rows[heading], differs, f"{heading!r} gives {{}}, and another column another {role}.")
        times[role] = times[role].fillna(seconds[heading])
    start = times["start"].fillna(times["end"] - times["duration"])
    end = times["end"].fillna(start.fillna(0) + times["duration"])
    differs = ((end - start - times["duration"]).abs() > _ROUNDING) | (start < -_ROUNDING)
    refuse_first(path, rows["path"], differs, "the start, end and duration disagree. Correct or rename one.")
    refuse_first(path, end.map("{:.12g}".format), end <= start.fillna(0), "the end {} is not after the start.")
    if set(roles.values()) == {"start"}:
        again = rows.filter(["path", "channel"]).duplicated()
        refuse_first(path, rows["path"], again, "{} has several starts, but there is no column end or duration.")
        log.warning(f"{path.name} has no column end or duration, so each clip runs to the end of its file.")
    return pd.DataFrame({"start": start.clip(lower=0), "end": end}).round(6)


def _parsed(heading: str) -> dict[str, str]:
    match = _HEADING.fullmatch(re.sub(r"[\W_]+", "", heading.lower()))
    return {name: text for name, text in match.groupdict().items() if text} if match else {}


def _roles(path: Path, headings: list[str]) -> dict[str, str]:
    """Which headings give a start, an end or a duration. Any other that looks like a time is refused or reported."""
    roles = {heading: next(iter(parsed)) for heading in headings if (parsed := _parsed(heading))}
    if sum(heading.lower() in ("from", "to") for heading in roles) == 1 == len(roles):
        # Alone, these are more often a place or a person.
        roles = {}
    if "offset" in (found := set(roles.values())):
        # An offset is the end after an onset, and the start before a duration.
        if found == {"offset"}:
            raise SercompError(f"{path.name}: an offset alone may be the start or the end. Head it start or end.")
        roles = {name: role.replace("offset", "end" if "start" in found else "start") for name, role in roles.items()}
    if found == {"duration"}:
        roles = {}
    given = {role.replace("duration", "end") for role in roles.values()}
    for heading in (heading for heading in headings if heading not in roles):
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading)
        role = next((role for role, pattern in _TIME_WORDS.items() if re.match(pattern, words)), None)
        # Without a start, a duration is the whole file's.
        fills_gap = role in {"start", "end"} - given and (given or not re.search("(?i)dur|length", words))
        if fills_gap or (len(found) == 1 and re.match(_MOMENT, words)):
            raise SercompError(
                f"{path.name}: the column {heading!r} looks like a time in another unit or under another name. "
                "Give seconds as start and end, or rename it if it is no time in the recording."
            )
        if role or _parsed(heading):
            extent = "Other columns give the times" if roles else "Each clip is a whole file"
            log.warning(f"The column {heading!r} of {path.name} is not used. {extent}.")
    return roles


def _seconds(path: Path, written: pd.DataFrame) -> pd.DataFrame:
    # Kaldi writes -1 for a file's end.
    no_end = written.apply(lambda column: column.str.fullmatch(r"-1([.,]0*)?") & ("start" not in _parsed(column.name)))
    cells = written.mask(no_end, "").stack()
    # A no-break space stands between thousands, or before a unit.
    cells = cells.str.replace("[\u00a0\u202f]", "", regex=True).str.normalize("NFKC")
    cells = cells[~cells.str.fullmatch(MISSING)]
    is_clock = cells.str.fullmatch(_CLOCK)
    clocks = cells[is_clock].str.replace(r",(\d)", r".\1", regex=True)
    clocks = clocks.mask(clocks.str.count(":") == 1, "0:" + clocks)
    numbers = cells[~is_clock]
    # A cell's own unit comes before its heading's.
    in_ms = [heading for heading in written if re.match("ms|milli", _parsed(heading).get("unit", ""))]
    has_unit = numbers.str.contains("[a-z]$")
    is_ms = numbers.str.contains("m") | (numbers.index.isin(in_ms, level=1) & ~has_unit)
    values = _numbers(path, numbers.str.replace(r"(\d) ?(?:m?s|m?secs?|seconds?)$", r"\1", regex=True)).astype(float)
    on_clock = pd.to_timedelta(clocks, errors="coerce").dt.total_seconds()
    refuse_first(path, clocks.droplevel(1), on_clock.isna(), "{} is not a time.")
    return pd.concat([values.mask(is_ms, values / 1000), on_clock]).unstack().reindex_like(written).astype(float)


def _numbers(path: Path, cells: pd.Series) -> pd.Series:
    """Read cells that share one decimal mark, a point or a comma."""
    by_row = cells.droplevel(1)
    has_point, has_comma = cells.str.fullmatch(_POINT), cells.str.fullmatch(_COMMA)
    refuse_first(path, by_row, ~has_point & ~has_comma, "{} is not a time. Write seconds, as in 83.5, or 1:23.5.")
    if not has_point.all():
        refuse_first(path, by_row, ~has_comma, "{} has a decimal point, and other times have a decimal comma. Use one.")
        return cells.str.replace(".", "").str.replace(",", ".").map(float)
    is_doubtful = cells.str.contains(",") & has_comma.all()
    refuse_first(path, by_row, is_doubtful, "the comma in {} may mark decimals or thousands. Use a point.")
    return cells.str.replace(",", "").map(float)
