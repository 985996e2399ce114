"""Run provefit beside its peers, check that they agree, and print the ratios as Markdown."""

import argparse
import os
from importlib import import_module
from pathlib import Path

FILES = sorted(Path(__file__).parent.glob("[a-z]*.py"))
NAMES = [file.stem for file in FILES if "\ndef run(" in file.read_text()]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of data sets; see the manual")
parser.add_argument("names", nargs="*", metavar="name", help=f"any of {', '.join(NAMES)}")

if __name__ == "__main__":
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    # Set before NumPy loads, so that every baseline runs on one thread too.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # OpenBLAS picks its best kernels itself
        os.environ.pop(name, None)
    for name in arguments.names or NAMES:
        import_module(f"benchmarks.{name}").run(arguments.data)
