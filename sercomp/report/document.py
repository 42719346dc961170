"""Save an evaluation as two CSV files and one self-contained HTML page."""

import json
from importlib.metadata import version
from pathlib import Path

import jinja2
import matplotlib as mpl

from sercomp.errors import SercompError
from sercomp.evaluation.results import Evaluation
from sercomp.outputs import write_outputs
from sercomp.report.figures import image_address, plot_intervals
from sercomp.report.spreadsheets import as_csv
from sercomp.report.tables import table_html
from sercomp.report.theme import theme

#: In the order of writing, so that results are never without their predictions.
REPORT_FILES = ("predictions.csv", "results.csv", "report.html")


def write_report(evaluation: Evaluation, folder: str | Path) -> Path:
    """Write ``results.csv``, ``predictions.csv`` and ``report.html``, and return the path of the last.

    Files of those names are replaced only if sercomp wrote them and they are unchanged.
    """
    paths = [Path(folder).expanduser() / name for name in REPORT_FILES]
    contents = as_csv(evaluation.predictions), as_csv(evaluation.results), _page(evaluation)
    write_outputs(dict(zip(paths, contents, strict=True)))
    return paths[-1]


def _page(evaluation: Evaluation) -> bytes:
    summary, methods = evaluation.summary(), evaluation.methods
    baselines = [name for name in ("full", "random-subset") if name in methods] or methods[:1]
    comparisons, notes = {}, list(evaluation.notes)
    for name in baselines if len(methods) > 1 else ():
        try:
            comparisons[name] = evaluation.compare(name)
        except SercompError as error:
            notes.append(f"Nothing is paired with {name}. {error}")
    with mpl.rc_context(theme()):
        figure = image_address(plot_intervals(summary))
    templates = jinja2.Environment(loader=jinja2.PackageLoader("sercomp", "report"), autoescape=True)
    page = templates.get_template("report.html").render(
        transfers=evaluation.results[["sources", "target"]].drop_duplicates().to_numpy(),
        notes=notes,
        figure=figure,
        summary=table_html(summary),
        comparisons={name: table_html(table.drop(columns=["baseline", "note"])) for name, table in comparisons.items()},
        settings=json.dumps({"sercomp": version("sercomp")} | evaluation.settings, indent=2),
    )
    return page.encode(errors="backslashreplace")
