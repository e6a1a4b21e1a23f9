"""For `make test-all`: fetch the papers' data into $CTXSIM_DATA, and at the end name the tests that had no data.

python -m tests.paper_data fetch
python -m tests.paper_data not-run JUNIT.xml...
"""

import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

from ctxsim.indexer import public_data
from ctxsim.query import InputError
from ctxsim.query.store.files import write_output

# Where the tests look for what `ctxsim data fetch` offers. The files have their publishers' names there.
FOLDERS = {"cosimlex": "cosimlex", "cosimlex-kit": "cosimlex/evaluation_kit", "scws": "scws"}
# The reason that tests.support.public_data gives.
SKIPPED = re.compile("the public data has no (.+?);")


def fetch():
    """Adds only what is missing. It stops at the first failure, so that a machine that is offline waits once."""
    for name, folder in FOLDERS.items():
        files = public_data.SOURCES[name].files.values()
        targets = [Path(os.environ["CTXSIM_DATA"], folder, remote) for remote, _ in files]
        if all(target.exists() for target in targets):
            continue
        try:
            for path, target in zip(public_data.fetch(name)[0], targets, strict=True):
                if not target.exists():
                    write_output(target, path.read_bytes())
        except InputError as error:
            print(f"Could not fetch {name}: {error} The tests that need the papers' data will not run.")
            return


def not_run(*reports):
    lacking = {}
    for case in (case for report in reports for case in ElementTree.parse(report).iter("testcase")):
        for skipped in case.iter("skipped"):
            if reason := SKIPPED.search(skipped.get("message")):
                lacking[f"{case.get('classname').replace('.', '/')}.py::{case.get('name')}"] = reason[1]
    if not lacking:
        print("\nEvery test had its public data.")
        return
    print(f"\n{len(lacking)} tests did not run, because {os.environ['CTXSIM_DATA']} lacks their data.")
    headings = {
        True: "The papers' data could not be fetched (`make test-data` says why), so these checked nothing:",
        False: "ctxsim cannot fetch the data of these. Get it from its publishers, and put it in that folder:",
    }
    for is_offered, heading in headings.items():
        tests = [test for test, name in lacking.items() if (name.split("/")[0] in FOLDERS) == is_offered]
        if tests:
            print(heading, *(f"  {test} needs {lacking[test]}" for test in sorted(tests)), sep="\n")


if __name__ == "__main__":
    {"fetch": fetch, "not-run": not_run}[sys.argv[1]](*sys.argv[2:])
