"""Run the benchmarks: ``python -m tests.benchmarks [NAME...]``. Each module here has a ``run()`` that prints."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"Unknown benchmark {name}. Choose from: {', '.join(known)}.")
        print(f"\n== {name} ==", flush=True)
        import_module(f"tests.benchmarks.{name}").run()
