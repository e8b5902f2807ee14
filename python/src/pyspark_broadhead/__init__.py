"""Spark registers the ``DefaultSource`` of each installed package named ``pyspark_*``."""

from broadhead.spark import BroadheadDataSource as DefaultSource

__all__ = ["DefaultSource"]
