"""Measures speed and accuracy. With no name, runs the speed benchmarks, which need no data."""

import argparse
from pathlib import Path

from tabulate import tabulate

from skepcaps.cli.common import import_tensorflow_quietly


def main() -> None:
    import_tensorflow_quietly()
    from benchmarks import accuracy, commands, data, live, networks, svm
    from benchmarks.common import Options

    speed = [networks.training, networks.inference, networks.input_pipelines, data.preparation, commands.commands]
    others = [
        accuracy.accuracy,
        accuracy.recordings,
        accuracy.ablations,
        accuracy.papers,
        live.live,
        live.live_thresholds,
        data.scale,
        svm.svm,
    ]
    known = {benchmark.__name__: benchmark for benchmark in (*speed, *others)}
    listing = "\n".join(f"  {name:16} {benchmark.__doc__}" for name, benchmark in known.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=[benchmark.__name__ for benchmark in speed])
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--manual-dir", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--data-dir", type=lambda path: str(Path(path).resolve()))
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="WORD", help="only the rows whose name contains a WORD"
    )
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="key=value", help="for every training run; use a new --out"
    )
    given = parser.parse_args()
    if unknown := set(given.names) - set(known):
        parser.error(f"unknown benchmark {min(unknown)}; choose from {', '.join(known)}")
    given.out.mkdir(parents=True, exist_ok=True)
    options = Options(given.out.resolve(), given.manual_dir, given.data_dir, tuple(given.only), tuple(given.set))
    for name in given.names:
        print(
            f"\n{name}: {known[name].__doc__}\n",
            tabulate(known[name](options), "keys", "github", ".5g"),
            sep="\n",
            flush=True,
        )


main()
