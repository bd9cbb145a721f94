"""The Markdown table that every benchmark prints."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One measure where less is better. The ratio is the peer's figure over ours."""

    measure: str
    unit: str
    ours: float
    peer: float | None = None
    # The target: a least ratio, a most for our own figure, or neither.
    times_better: float | None = None
    at_most: float | None = None

    @property
    def ratio(self):
        return self.peer / self.ours if self.peer and self.ours else None

    @property
    def met(self):
        """None without a target, or without the peer that the target refers to."""
        if self.at_most is not None:
            return self.ours <= self.at_most
        if self.times_better is None or self.ratio is None:
            return None
        return self.ratio >= self.times_better

    @property
    def target(self):
        if self.at_most is not None:
            return f"at most {_figure(self.at_most, self.unit)}"
        return "" if self.times_better is None else f"at least {self.times_better:g}x"


def table(results, peer="OpenClaw"):
    rows = [("Measure", "Ours", peer, "Ratio", "Target", "Met"), ("---",) * 6]
    rows += [
        (
            result.measure,
            _figure(result.ours, result.unit),
            _figure(result.peer, result.unit),
            f"{result.ratio:.1f}x" if result.ratio else "",
            result.target,
            {True: "met", False: "**missed**", None: ""}[result.met],
        )
        for result in results
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _figure(value, unit):
    if value is None:
        return ""
    return f"{value:,.0f} {unit}".strip() if value >= 100 else f"{value:.3g} {unit}".strip()
