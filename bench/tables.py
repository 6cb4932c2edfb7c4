"""The findings of a run, and their tables in Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from measure import Comparison, Device, Figure, Finding, Row

# Two right means lie further apart than this many standard errors once in a million.
Z_LIMIT = 4.9

Cells = Mapping[str, str | float | None]


@dataclass
class Report:
    hardware: dict[Device, str]
    comparisons: list[Comparison] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # peers and tools that could not be installed or run
    failures: list[str] = field(default_factory=list)  # jobs that failed, or did not start in time

    def add(self, finding: Finding) -> None:
        if isinstance(finding, Comparison):
            self.comparisons.append(finding)
        elif isinstance(finding, Figure):
            self.figures.append(finding)
        elif isinstance(finding, Row):
            self.rows.append(finding)
        elif finding.what not in self.missing:
            self.missing.append(finding.what)

    def differing(self) -> list[Comparison]:
        return [row for row in self.comparisons if row.z is not None and not abs(row.z) < Z_LIMIT]


def cell_text(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def table(title: str, rows: Sequence[Cells]) -> Iterator[str]:
    """A column's heading is its key, up to any slash that stands between spaces."""
    if not rows:
        return
    columns = list(dict.fromkeys(column for row in rows for column in row))
    yield f"\n{title}:\n"
    yield f"| {' | '.join(column.partition(' / ')[0] for column in columns)} |"
    yield "|---" * len(columns) + "|"
    for row in rows:
        yield f"| {' | '.join(cell_text(row.get(column)) for column in columns)} |"


def ratio_tables(comparisons: Sequence[Comparison], device: Device) -> Iterator[str]:
    scale, unit = (1e9, "1e9 steps a second") if device == "gpu" else (1e6, "1e6 steps a second on one core")
    tables: dict[str, dict[str, dict[str, str | float]]] = {"Baselines": {}, "Peers": {}, "Other simulators": {}}
    for row in comparisons:
        kind = "Baselines" if row.baseline.startswith(("cuRAND", "Numba")) else "Peers"
        kind = "Other simulators" if row.scenario.endswith("hours") else kind
        cells = tables[kind].setdefault(row.scenario, {"Scenario": f"`{row.scenario}`"})
        cells[f"mcsim, {row.simd.upper()}" if row.simd else "mcsim"] = row.rate / scale
        cells[row.baseline] = row.baseline_rate / scale
        cells[f"Ratio / {row.baseline} {row.simd}"] = row.ratio
    for kind, rows in tables.items():
        yield from table(f"{kind}, in {unit}", list(rows.values()))


def markdown(report: Report) -> Iterator[str]:
    for device, name in report.hardware.items():
        yield f"\n## {device.upper()}: {name}"
        yield from ratio_tables([row for row in report.comparisons if row.device == device], device)
        rows = [row for row in report.rows if row.device == device]
        for title in dict.fromkeys(row.table for row in rows):
            yield from table(title, [row.cells for row in rows if row.table == title])
        figures = [figure for figure in report.figures if figure.device == device]
        yield from table("Figures", [{"Measure": f.what, "Value": f"{cell_text(f.value)} {f.unit}"} for f in figures])
    yield ""
    if report.comparisons and not report.differing():
        largest = max(abs(row.z or 0) for row in report.comparisons)
        yield f"The means agree: the largest gap is {largest:.1f} standard errors."
    for row in report.differing():
        yield f"The means DIFFER: {row.scenario} on the {row.device}, against {row.baseline} (z = {row.z:+.1f})."
    yield from (f"Missing: {what}" for what in report.missing)
    yield from (f"FAILED: {what}" for what in report.failures)
