"""Run every benchmark, or those named: `python benchmarks/run.py [sampler page …]`.

Keep the machine otherwise idle. All traffic stays on 127.0.0.1, and every benchmark terminates.
"""

import importlib
import sys
from pathlib import Path

BENCHMARKS = (
    "recovery",
    "sampler",
    "spread",
    "mixed",
    "many_rows",
    "reweighting",
    "page",
    "classroom",
    "stalls",
    "features",
    "interfaces",
    "website",
)

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the tests' helpers
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        importlib.import_module(name).main()
