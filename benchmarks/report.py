"""A run's results as JSON, and the same as Markdown tables."""

import os
import platform
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import grpc
import psutil

from benchmarks import sizing
from benchmarks.load import Sample
from benchmarks.results import NOT_ASKED_FOR, Finding, Row
from benchmarks.session import Session

Report = dict[str, Any]

PROCESSES = ["generator", "empty", "inventory", "loot", "redis", "postgresql"]


def _machine(session: Session) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    data_folder = Path(tempfile.gettempdir()).resolve()
    mounts = [
        each for each in psutil.disk_partitions(all=True) if data_folder.is_relative_to(each.mountpoint)
    ]
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "file system": max(mounts, key=lambda each: len(each.mountpoint)).fstype if mounts else "unknown",
        "cores taken by other programs": round(session.cores_taken_by_others(), 2),
        "Python": platform.python_version(),
        "grpcio": grpc.__version__,
        "Redis": session.stack.redis.info("server")["redis_version"],
    }


def assemble(session: Session, findings: Mapping[Row, Finding]) -> Report:
    rows = {row.name: _row(row, finding) for row, finding in findings.items() if finding is not NOT_ASKED_FOR}
    rounds = [round(sample.per_second) for sample in session.baselines]
    return {
        "machine": _machine(session),
        "sizes": asdict(session.sizes),
        "baseline": _figures(sum(session.baselines, Sample())) | {"rounds": rounds} if rounds else None,
        "rows": rows,
        "sizing": sizing.guide(rows),
        "targets": sum(row["met"] is not None for row in rows.values()),
        "targets_met": sum(bool(row["met"]) for row in rows.values()),
    }


def _row(row: Row, finding: Finding) -> dict[str, Any]:
    return {
        "work": row.work,
        "target": row.target and str(row.target),
        "met": row.target and row.target.is_met_by(finding),
        "value": finding.value,
        "shown": finding.shown,
        "flaw": finding.flaw,
        "samples": {label: _figures(sample) for label, sample in finding.samples.items()},
        "details": finding.details,
    }


def _figures(sample: Sample) -> dict[str, Any]:
    return {
        "operations": sample.operations,
        "per_second": sample.per_second,
        "p50_ms": sample.latency_ms(50),
        "p99_ms": sample.latency_ms(99),
        "cpu_us": {name: sample.cpu_us(name) for name in PROCESSES},
    }


def as_text(report: Report) -> str:
    rows, baseline = report["rows"], report["baseline"]
    parts = [", ".join(f"{name}: {value}" for name, value in report["machine"].items())]
    samples = {
        f"{name}, {label}" if label else name: figures
        for name, row in rows.items()
        for label, figures in row["samples"].items()
    }
    if baseline:
        rounds = baseline["rounds"]
        parts.append(f"F ran from {min(rounds):,} to {max(rounds):,} calls a second in {len(rounds)} rounds.")
        samples = {"F": baseline} | samples
    if samples:
        heading = ["Load", "A second", "p50 ms", "p99 ms", *(f"{name} µs" for name in PROCESSES)]
        parts.append(table(heading, [[label, *_cells(figures)] for label, figures in samples.items()]))
    for row in rows.values():
        if row["details"]:
            details = [[label, f"{value:,.1f}"] for label, value in row["details"].items()]
            parts.append(table([row["work"], ""], details))
    if report["sizing"]:
        heading = ["Calculated, for players online", *(f"{count:,}" for count in sizing.PLAYER_COUNTS)]
        needs = [[label, *(f"{round(n, 1):,}" for n in line)] for label, line in report["sizing"].items()]
        parts.append(table(heading, needs))
    verdicts = [
        [name, row["work"], row["shown"], row["target"] or "", _verdict(row)] for name, row in rows.items()
    ]
    parts.append(table(["Row", "Work", "Measured", "Target", "Met"], verdicts))
    parts.append(f"{report['targets_met']} of {report['targets']} targets met")
    return "\n\n".join(parts)


def _verdict(row: Mapping[str, Any]) -> str:
    if not row["target"]:
        return ""
    return "yes" if row["met"] else f"NO: {row['flaw']}" if row["flaw"] else "NO"


def _cells(figures: Mapping[str, Any]) -> list[str]:
    latencies = (f"{figures[name]:.2f}" for name in ("p50_ms", "p99_ms"))
    return [f"{figures['per_second']:,.0f}", *latencies, *(f"{us:,.0f}" for us in figures["cpu_us"].values())]


def table(heading: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    every = [heading, *lines]
    widths = [max(3, *map(len, column)) for column in zip(*every, strict=True)]
    every.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in every)
