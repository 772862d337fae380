"""Time shoal beside the fastest peer whose result is as good as any peer's.

The first run of a workload tries every peer and remembers the ranking; later runs time only
the winners again, in turn with shoal. Exits 1 if a ratio is under the goal or quality trails.
"""

import argparse
import json
import os
import statistics
import sys
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from contest import CACHE, Result, peers_of, run_peer, run_shoal
from files import FILE_WORKLOADS, FileWorkload, compare_files
from quality import MEASURES
from recommend import RECOMMEND_WORKLOADS, RecommendWorkload, compare_recommend
from wider import WIDER_WORKLOADS
from workloads import WORKLOADS, Workload

PEER_LIMIT = 400.0  # seconds for the first peer; later ones get a multiple of the best so far
AVX2_CAPS = {"SHOAL_ISA": "avx2", "OPENBLAS_CORETYPE": "Haswell", "MKL_ENABLE_INSTRUCTIONS": "AVX2",
             "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR", "FAISS_OPT_LEVEL": "avx2",
             "NUMBA_CPU_NAME": "haswell"}  # fmt: skip


def survey(workload: Workload, again: bool) -> dict[str, Result]:
    """Every peer's result on this machine."""
    path = CACHE / f"{workload.name}{os.environ.get('SHOAL_ISA', '')}.peers.json"
    if path.exists() and not again:
        return {name: Result(**fields) for name, fields in json.loads(path.read_text()).items()}
    results: dict[str, Result] = {}
    for name in sorted(peers_of(workload), key=lambda name: "oneDAL" not in name):
        limit = min([PEER_LIMIT, *(30 + 5 * result.seconds["both"] for result in results.values())])
        answer = run_peer(workload, name, limit)
        if isinstance(answer, Result):
            results[name] = answer
            answer = (f"train {answer.seconds['train']:.2f} s, predict {answer.seconds['predict']:.2f} s, "
                      f"{workload.quality} {answer.quality:.5g}, {answer.peak_mib:.0f} MiB")  # fmt: skip
        print(f"  {workload.name}, {name}: {answer}", file=sys.stderr, flush=True)
    if not results:
        sys.exit(f"{workload.name}: no peer ran")
    path.write_text(json.dumps({name: asdict(result) for name, result in results.items()}))
    return results


def compare(workload: Workload, peers: dict[str, Result], shoal: Path, runs: int, goal: float) -> bool:
    measure, qualities = MEASURES[workload.quality], [result.quality for result in peers.values()]
    good = [name for name, result in peers.items() if measure.is_as_good(result.quality, qualities)]
    winners = {stage: min(good, key=lambda name: peers[name].seconds[stage]) for stage in workload.stages}
    rounds = []
    for _ in range(runs):
        ours = run_shoal(workload, shoal)
        rounds.append((ours, {name: run_peer(workload, name, PEER_LIMIT) for name in set(winners.values())}))
    passed = as_good = measure.is_as_good(ours.quality, qualities)
    for stage, name in winners.items():
        pairs = [(a.seconds[stage], b.seconds[stage]) for a, all_ in rounds if isinstance(b := all_[name], Result)]
        ratio = statistics.median(theirs / max(own, 1e-3) for own, theirs in pairs)
        own, theirs = map(statistics.median, zip(*pairs, strict=True))
        passed &= ratio >= max(goal, workload.least_ratio)
        print(f"{workload.name} {stage}: {ratio:.2f}x {name} ({own:.2f} s, {theirs:.2f} s); "
              f"{workload.quality} {ours.quality:.5g}, {peers[name].quality:.5g}{'' if as_good else ' TRAILS'}; "
              f"{ours.peak_mib:.0f} MiB a rank, {peers[name].peak_mib:.0f} MiB", flush=True)  # fmt: skip
    return passed


def main(workloads: list[Workload | FileWorkload | RecommendWorkload]) -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="workload names, such as 'kmeans-*'")
    parser.add_argument("--shoal", type=Path, default=Path("build/shoal"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--goal", type=float, default=2.0)
    parser.add_argument("--survey", action="store_true", help="rank every peer afresh and leave shoal out")
    parser.add_argument("--avx2", action="store_true", help="cap shoal, BLAS and the peers that allow it at AVX2")
    given = parser.parse_args()
    if given.avx2:
        os.environ.update(AVX2_CAPS)
    chosen = [w for w in workloads if any(fnmatch(w.name, pattern) for pattern in given.patterns)]
    if not chosen:
        parser.error("no such workload; there are: " + " ".join(w.name for w in workloads))
    if not given.survey and not given.shoal.exists():
        sys.exit(f"{given.shoal} is not built")
    passed = True
    for workload in chosen:
        if isinstance(workload, FileWorkload):
            passed &= given.survey or compare_files(workload, given.shoal.resolve(), given.runs, given.goal)
            continue
        if isinstance(workload, RecommendWorkload):
            passed &= given.survey or compare_recommend(workload, given.shoal.resolve(), given.runs, given.goal)
            continue
        peers = survey(workload, given.survey)
        try:
            passed &= given.survey or compare(workload, peers, given.shoal.resolve(), given.runs, given.goal)
        except (RuntimeError, KeyError) as error:
            passed = False
            print(f"{workload.name}: shoal failed: {error}", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main([*WORKLOADS, *WIDER_WORKLOADS, *RECOMMEND_WORKLOADS, *FILE_WORKLOADS]))
