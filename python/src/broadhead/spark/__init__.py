"""A Spark data source: ``spark.read.format("broadhead")``.

Spark finds it by itself where this package is installed. Elsewhere, call
``spark.dataSource.register(BroadheadDataSource)``.
"""

from broadhead.spark._source import BroadheadDataSource

__all__ = ["BroadheadDataSource"]
