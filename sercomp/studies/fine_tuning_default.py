"""What sercomp finetune gives with every default: Whisper-small cut to layer 6, up to 300 steps on the complete English
corpora, with generated noises and rooms. One fine-tuning seed. The SVM is trained on the sources' benchmark clips and
tested on those of EmoDB, nEMO and URDU. The paper's search runs on the tuned features with five seeds.
"""

from collections.abc import Iterator

import pandas as pd

from sercomp.features.load import load_features
from sercomp.folders import cache_folder
from sercomp.studies.fine_tuning_longer import TRANSFER, against_frozen
from sercomp.tuning.finetune import finetune


def run() -> Iterator[tuple[str, pd.DataFrame]]:
    folder, names = cache_folder() / "fine-tuning" / "default", [*TRANSFER.sources, *TRANSFER.targets]
    record = finetune(TRANSFER.sources, folder)
    tuned, frozen = load_features(names, str(folder), benchmark_only=True), load_features(names, benchmark_only=True)
    summary, paired = against_frozen(frozen, tuned, {})
    yield "fine-tuning-default", summary.assign(kept_step=record.kept_step)
    yield "fine-tuning-default-paired", paired
