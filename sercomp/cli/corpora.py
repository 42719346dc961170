"""List the known corpora, what is on disk, and how to get the rest."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    """This command has no options."""


def run(arguments: Namespace) -> None:
    from sercomp.corpora.locate import clips_on_disk
    from sercomp.corpora.registry import CORPORA
    from sercomp.features.pack import PACKED_CORPORA
    from sercomp.folders import data_folder

    print(f"Audio is looked for in {data_folder()} (set SERCOMP_DATA to change that).")
    for name, corpus in CORPORA.items():
        found, expected = len(clips_on_disk(name)), corpus.n_clips
        audio = f"{found} of {expected} clips on disk" if expected else f"{found} clips on disk"
        print(f"\n{name}: {corpus.title}, {corpus.language}, {corpus.elicitation}; {corpus.licence}")
        print(f"  {'features in the pack' if name in PACKED_CORPORA else 'needs audio'}; {audio}")
        if found < (expected or 1):
            print(f"  {corpus.how_to_get()}")
