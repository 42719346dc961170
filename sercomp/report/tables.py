"""Tables for people to read."""

import pandas as pd

_SCORES = {"uar": "UAR %", "macro_f1": "macro-F1 %", "intra_uar": "intra UAR %", "accuracy": "accuracy %"}
_DIFFERENCES = {"difference": "difference", "gap": "gap"}
_MISSING = "–"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Give scores in percent and differences in points, join ``low`` and ``high``, and drop empty notes."""
    shown = {}
    sign = "+" if "difference" in table else ""
    for name, column in table.items():
        if name in _SCORES or name in _DIFFERENCES:
            pattern = "{:.1f}" if name in _SCORES else "{:+.1f}"
            shown[(_SCORES | _DIFFERENCES)[name]] = (100 * column).map(pattern.format).where(column.notna(), _MISSING)
        elif name == "low":
            ends = zip(100 * column, 100 * table["high"], strict=True)
            shown["95% interval"] = [_MISSING if pd.isna(a) else f"{a:{sign}.1f} to {b:{sign}.1f}" for a, b in ends]
        elif name == "n_features":
            shown["features"] = column.map("{:.0f}".format).where(column.notna(), _MISSING)
        elif name == "note":
            if column.fillna("").any():
                shown[name] = column.fillna("")
        elif name != "high":
            shown[str(name).replace("_", " ")] = column
    return pd.DataFrame(shown, table.index)


def table_html(table: pd.DataFrame) -> str:
    """A readable table as HTML, with all of its text escaped. An index is shown when it has a name."""
    plain = table.reset_index() if any(table.index.names) else table
    return readable(plain).to_html(index=False, border=0, na_rep=_MISSING, float_format="{:.3g}".format)
