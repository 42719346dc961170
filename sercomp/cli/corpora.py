"""List the known corpora, what is on disk, and how to get the rest."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    """This command has no options."""


def run(arguments: Namespace) -> None:
    from sercomp.corpora.registry import CORPORA
    from sercomp.errors import SercompError
    from sercomp.features.pack import PACKED_CORPORA
    from sercomp.folders import data_folder

    print(f"Audio is looked for in {data_folder()} (set SERCOMP_DATA to change that).")
    for name, corpus in CORPORA.items():
        try:
            clips, expected = corpus.survey(corpus.home)
            audio = f"{len(clips)} of {expected} clips on disk"
            advice = corpus.how_to_get() if len(clips) < expected else ""
        except SercompError as error:
            audio, advice = "no clips on disk", str(error) if corpus.home.is_dir() else corpus.how_to_get()
        print(f"\n{name}: {corpus.title}, {corpus.language}, {corpus.elicitation}; {corpus.licence}")
        status = f"{'features in the pack' if name in PACKED_CORPORA else 'needs audio'}; {audio}"
        print(*(f"  {line}" for line in (status, advice, corpus.note) if line), sep="\n")
