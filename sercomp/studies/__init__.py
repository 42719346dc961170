"""The parts of the full study, one module each.

A module's docstring gives its method, and its ``run()`` yields pairs of a table's name and the table.
It runs five seeds, unless it sets ``SEEDS``.
Chapters call the same functions with smaller settings for their live results.
"""

import pkgutil


def study_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
