"""Check a corpus for imbalance, confounds, duplicates and faulty files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a name, NAME=FOLDER or a manifest")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write findings.csv and files.csv, with every file")


def run(arguments: Namespace) -> None:
    from sercomp.evaluation.audit import audit
    from sercomp.evaluation.audit.findings import FILES_SHOWN
    from sercomp.outputs import require_replaceable, write_outputs
    from sercomp.report.spreadsheets import as_csv

    written = [arguments.out.expanduser() / name for name in ("findings.csv", "files.csv")] if arguments.out else []
    require_replaceable(*written)
    result = audit(arguments.corpus)
    print(result)
    if written:
        write_outputs({written[1]: as_csv(result.files), written[0]: as_csv(result.findings)})
        print(f"Wrote {written[0]} and {written[1]}")
    elif result.findings["n_clips"].max() > FILES_SHOWN:
        print("Add --out DIR to list every file.")
