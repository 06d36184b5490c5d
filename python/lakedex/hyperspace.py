"""For PySpark programs written for Microsoft Hyperspace: only the import changes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from lakedex._errors import UsageError
from lakedex._lakedex import SparkLakedex
from lakedex._spark import jvm_class, translated_errors

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = [
    "BloomFilterSketch",
    "CoveringIndexConfig",
    "DataSkippingIndexConfig",
    "Hyperspace",
    "IndexConfig",
    "MinMaxSketch",
    "ValueListSketch",
    "ZOrderCoveringIndexConfig",
]


@dataclass(frozen=True)
class _Covering:
    indexName: str
    indexedColumns: Sequence[str]
    includedColumns: Sequence[str] = ()


class CoveringIndexConfig(_Covering):
    """A covering index with the hash layout."""


class ZOrderCoveringIndexConfig(_Covering):
    """A covering index with the zorder layout."""


IndexConfig = CoveringIndexConfig


@dataclass(frozen=True)
class _Sketch:
    kind: ClassVar[str]
    expr: str


class MinMaxSketch(_Sketch):
    kind = "minmax"


class ValueListSketch(_Sketch):
    kind = "values"


@dataclass(frozen=True)
class BloomFilterSketch(_Sketch):
    """The expected count has no effect: each file's filter is sized for the values that it has."""

    kind = "bloom"
    fpp: float = 0.001
    expectedDistinctCountPerFile: int = 0


class DataSkippingIndexConfig:
    """Takes sketches, or a list of them. All Bloom filters get the lowest false-positive rate that one asks for."""

    def __init__(self, indexName: str, *sketches: _Sketch | Sequence[_Sketch]) -> None:
        self.indexName = indexName
        self.sketches = [one for some in sketches for one in (some if isinstance(some, Sequence) else [some])]
        if not all(isinstance(sketch, _Sketch) for sketch in self.sketches):
            raise UsageError("Give sketches such as MinMaxSketch('id') or BloomFilterSketch('email').")


class Hyperspace:
    """Hyperspace's calls, on lakedex's indexes. They raise `lakedex.Error`."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self._dex = SparkLakedex(spark)
        self._scala = jvm_class(spark, "lakedex.hyperspace.Hyperspace")(spark._jsparkSession)

    @staticmethod
    def enable(spark: SparkSession) -> SparkSession:
        SparkLakedex(spark).enable()
        return spark

    @staticmethod
    def disable(spark: SparkSession) -> SparkSession:
        SparkLakedex(spark).disable()
        return spark

    @staticmethod
    def isEnabled(spark: SparkSession) -> bool:
        return SparkLakedex(spark).is_enabled()

    def indexes(self) -> DataFrame:
        return self._frame(self._scala.indexes)

    def index(self, indexName: str) -> DataFrame:
        return self._frame(lambda: self._scala.index(indexName))

    def createIndex(self, dataFrame: DataFrame, indexConfig: _Covering | DataSkippingIndexConfig) -> None:
        self._dex.create_index(getattr(indexConfig, "indexName", ""), dataFrame, **self._options(indexConfig))

    def deleteIndex(self, indexName: str) -> None:
        self._dex.delete_index(indexName)

    def restoreIndex(self, indexName: str) -> None:
        self._dex.restore_index(indexName)

    def vacuumIndex(self, indexName: str) -> None:
        self._dex.vacuum_index(indexName)

    def refreshIndex(self, indexName: str, mode: str = "full") -> None:
        self._dex.refresh_index(indexName, mode)

    def optimizeIndex(self, indexName: str, mode: str = "quick") -> None:
        self._dex.optimize_index(indexName, mode)

    def cancel(self, indexName: str) -> None:
        """Only checks the name: an operation that failed leaves no state to cancel."""
        self._dex.history(indexName)

    def explain(
        self, df: DataFrame, verbose: bool = False, redirectFunc: Callable[[str], object] | None = None
    ) -> None:
        """The text is the same with and without `verbose`."""
        (redirectFunc or sys.stdout.write)(self._dex.explain(df).text)

    def whyNot(
        self,
        df: DataFrame,
        indexName: str = "",
        extended: bool = False,
        redirectFunc: Callable[[str], object] | None = None,
    ) -> None:
        with translated_errors():
            text = self._scala.whyNotText(df._jdf, indexName)
        (redirectFunc or sys.stdout.write)(text)

    def _options(self, config: object) -> dict[str, Any]:
        if isinstance(config, DataSkippingIndexConfig):
            kinds: dict[str, list[str]] = {}
            for sketch in config.sketches:
                kinds.setdefault(sketch.expr, []).append(sketch.kind)
            rates = [sketch.fpp for sketch in config.sketches if isinstance(sketch, BloomFilterSketch)]
            return {"kind": "skipping", "sketches": kinds, "false_positive_rate": min(rates, default=None)}
        if not isinstance(config, _Covering):
            raise UsageError(f"Give an index configuration such as IndexConfig, not {type(config).__name__}.")
        columns = {"keys": config.indexedColumns, "include": config.includedColumns}
        if isinstance(config, ZOrderCoveringIndexConfig):
            return {**columns, "layout": "zorder"}
        with translated_errors():
            return {**columns, "layout": "hash", "buckets": self._scala.buckets()}

    def _frame(self, make: Callable[[], Any]) -> DataFrame:
        from pyspark.sql import DataFrame

        with translated_errors():
            return DataFrame(make(), self.spark)
