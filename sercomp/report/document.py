"""Save an evaluation as two CSV files and one self-contained HTML page."""

import json
from importlib.metadata import version
from pathlib import Path

import jinja2
import matplotlib as mpl

from sercomp.evaluation.results import Evaluation
from sercomp.folders import replacing
from sercomp.report.figures import image_address, plot_intervals
from sercomp.report.tables import table_html, write_csv
from sercomp.report.theme import theme


def write_report(evaluation: Evaluation, folder: str | Path) -> Path:
    """Write ``results.csv``, ``predictions.csv`` and ``report.html``, and return the path of the last."""
    folder = Path(folder)
    write_csv(evaluation.results, folder / "results.csv")
    write_csv(evaluation.predictions, folder / "predictions.csv")

    summary, methods = evaluation.summary(), evaluation.methods
    baselines = [name for name in ("full", "random-subset") if name in methods] or methods[:1]
    comparisons = {name: evaluation.compare(name) for name in baselines if len(methods) > 1}
    with mpl.rc_context(theme()):
        figure = image_address(plot_intervals(summary))
    templates = jinja2.Environment(loader=jinja2.PackageLoader("sercomp", "report"), autoescape=True)
    page = templates.get_template("report.html").render(
        transfers=evaluation.results[["sources", "target"]].drop_duplicates().to_numpy(),
        notes=evaluation.notes,
        figure=figure,
        summary=table_html(summary),
        comparisons={name: table_html(table.drop(columns=["baseline", "note"])) for name, table in comparisons.items()},
        settings=json.dumps({"sercomp": version("sercomp")} | evaluation.settings, indent=2),
    )
    with replacing(folder / "report.html") as scratch:
        scratch.write_text(page, encoding="utf-8")
    return folder / "report.html"
