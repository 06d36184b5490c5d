"""The status of indexes in Prometheus's text format."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lakedex._records import IndexStatus

_GAUGES = (
    ("ok", "ok", "1 if the index is sound and within the given limits."),
    ("coverage", "coverage_ratio", "The share of the table's bytes that the index covers."),
    ("lag_seconds", "lag_seconds", "How long ago the table went past the index."),
    ("runs", "runs", "The runs that a lookup searches."),
    ("disk_bytes", "disk_bytes", "What the index takes in the home, with earlier versions."),
)
_OPERATIONS = ("refresh", "vacuum", "purge")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def metrics_text(indexes: Sequence[IndexStatus]) -> str:
    """A figure that is not known, as of a table that is out of reach, has no sample."""
    return "".join(f"{line}\n" for line in _lines(indexes))


def _lines(indexes: Sequence[IndexStatus]) -> Iterator[str]:
    for field, metric, about in _GAUGES:
        yield from _heading(metric, about)
        for index in indexes:
            if (value := getattr(index, field)) is not None:
                yield _sample(metric, value, index=index.name)
    yield from _heading("due", "1 if the operation has work to do.")
    for index in indexes:
        for operation in _OPERATIONS:
            yield _sample("due", operation in index.due, index=index.name, operation=operation)


def _heading(metric: str, about: str) -> tuple[str, str]:
    return f"# HELP lakedex_index_{metric} {about}", f"# TYPE lakedex_index_{metric} gauge"


def _sample(metric: str, value: float, **labels: str) -> str:
    pairs = ",".join(f'{name}="{text.translate(_ESCAPES)}"' for name, text in labels.items())
    return f"lakedex_index_{metric}{{{pairs}}} {int(value) if isinstance(value, bool) else value}"
