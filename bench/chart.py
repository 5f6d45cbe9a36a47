#!/usr/bin/env python3
"""Draw the chart of docs/performance.md. Needs matplotlib.

Usage: cargo run --release -p oxcl-bench -- kernels --json | bench/chart.py docs/kernels.svg
"""

import json
import sys

import matplotlib.pyplot as plt

SERIES = [("", "first choice", "#2a6fbb"), ("/tuned", "tuned", "#f0a030")]
TICKS = [1, 1.5, 2, 3, 5, 10, 20]


def main(path: str) -> None:
    rows = [json.loads(line) for line in sys.stdin]
    speeds: dict[str, float] = {row["name"]: row["peer_s"] / row["ours_s"] for row in rows}
    names = sorted((name for name in speeds if "/" not in name), key=speeds.__getitem__)

    plt.rcParams.update({"svg.fonttype": "none", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(8, 6.5), layout="constrained")
    for place, (suffix, label, colour) in enumerate(SERIES):
        positions = [row + 0.2 - 0.4 * place for row in range(len(names))]
        axes.barh(positions, [speeds[name + suffix] - 1 for name in names], 0.4, left=1, color=colour, label=label)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}×" for tick in TICKS])
    axes.set_yticks(range(len(names)), names)
    axes.minorticks_off()
    axes.set(xlim=(0.9, None), xlabel=f"Speed beside hand-written OpenCL C, on {rows[0]['device']}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1])
