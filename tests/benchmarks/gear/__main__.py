"""`python -m tests.benchmarks.gear [PART]...`: by default every part."""

import sys

from tests.benchmarks.gear import accuracy, speed

PARTS = {
    "solver": speed.solver,
    "moordyn": speed.against_moordyn,
    "service": speed.service,
    "commands": speed.commands,
    "accuracy": accuracy.convergence,
    "paper": accuracy.against_the_paper,
    "sweep": accuracy.sweep,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
