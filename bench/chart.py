"""Bar charts, as SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from bench.report import duration

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 900, 240, 45, 35, 25
_TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100)


def speedup_chart(title: str, speedups: Sequence[float]) -> str:
    """One bar for each query, on a logarithmic scale from 1x."""
    low, high = math.log(min(0.8, *speedups)), math.log(max(2.0, *speedups) * 1.1)
    step = (_WIDTH - _LEFT - 10) / len(speedups)

    def y(speedup: float) -> float:
        return _HEIGHT - _BOTTOM - (math.log(speedup) - low) / (high - low) * (_HEIGHT - _TOP - _BOTTOM)

    parts = []
    for tick in (tick for tick in _TICKS if low <= math.log(tick) <= high):
        parts.append(f'<path d="M{_LEFT} {y(tick):.1f}H{_WIDTH - 10}" stroke="#ccc"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y(tick) + 4:.1f}" text-anchor="end">{tick:g}x</text>')
    for number, speedup in enumerate(speedups, 1):
        x, colour = _LEFT + (number - 0.5) * step, "#2f7ed8" if speedup >= 1 else "#d9822b"
        parts.append(
            f'<path d="M{x:.1f} {y(1):.1f}V{y(speedup):.1f}" stroke="{colour}" stroke-width="{step * 0.75:.1f}"/>'
        )
        if step > 20 or number % 5 == 0:
            parts.append(f'<text x="{x:.1f}" y="{_HEIGHT - 8}" text-anchor="middle">{number}</text>')
    return _svg(title, parts)


def times_chart(title: str, seconds: Mapping[str, float], ours: str) -> str:
    """One bar for each name, slowest first, on a logarithmic scale."""
    left, low, high = 170, math.log(1e-4), math.log(max(seconds.values()))
    step = (_HEIGHT - _TOP - 5) / len(seconds)
    parts = []
    for number, name in enumerate(sorted(seconds, key=seconds.__getitem__, reverse=True)):
        y, colour = _TOP + (number + 0.5) * step, "#2f7ed8" if name == ours else "#aaa"
        end = left + (math.log(seconds[name]) - low) / (high - low) * (_WIDTH - left - 70)
        parts.append(f'<text x="{left - 8}" y="{y + 4:.1f}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{left} {y:.1f}H{end:.1f}" stroke="{colour}" stroke-width="{step * 0.7:.1f}"/>')
        parts.append(f'<text x="{end + 6:.1f}" y="{y + 4:.1f}">{duration(seconds[name])}</text>')
    return _svg(f"{title} (logarithmic scale)", parts)


def _svg(title: str, parts: list[str]) -> str:
    font = 'font-family="sans-serif" font-size="11"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" {font}>'
    ground = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([head, ground, f'<text x="{_LEFT}" y="20" font-size="14">{title}</text>', *parts, "</svg>\n"])
