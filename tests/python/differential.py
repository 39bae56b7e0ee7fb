"""Send random requests to the server, and compare the replies with what the Python libraries give.

A suite is a module named differential_NAME.py beside this one. It has CASES and QUICK_CASES, the numbers of
cases for this command and for the tests, and a context manager, checker(), which starts what it needs and
yields a function from a seed to the differences in the case that the seed makes.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tqdm import tqdm

SUITES = sorted(path.stem.removeprefix("differential_") for path in Path(__file__).parent.glob("differential_*.py"))


def suite(name: str) -> ModuleType:
    return import_module(f"differential_{name}")


def count_failures(name: str, seeds: range) -> int:
    failed = 0
    with suite(name).checker() as check:
        for seed in tqdm(seeds, desc=name, unit="case", disable=None):
            if found := check(seed):
                failed += 1
                tqdm.write("\n".join(found))
    print(f"{name}: {len(seeds)} cases, {failed} differ")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", choices=SUITES, help="by default, all")
    parser.add_argument("--cases", type=int, help="how many in each suite (default: the suite's own number)")
    parser.add_argument("--seed", type=int, default=0, help="of the first case; each one after it takes the next")
    args = parser.parse_args()
    failures = [
        count_failures(name, range(args.seed, args.seed + (args.cases or suite(name).CASES)))
        for name in args.suites or SUITES
    ]
    return 1 if any(failures) else 0


if __name__ == "__main__":
    sys.exit(main())
