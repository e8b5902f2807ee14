"""Translates the Spark filters that mean the same in Broadhead's SQL.

Both compare strings by their bytes, order NaN above every number and equal to
itself, take -0 for 0, and use three-valued logic. Spark offers no filter on a
string with a collation.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource as spark
from pyspark.sql.types import StructType

from broadhead._errors import BroadheadError
from broadhead.spark._types import spark_type

_TEMPLATES: dict[type[spark.Filter], str] = {
    spark.IsNull: "{0} IS NULL",
    spark.IsNotNull: "{0} IS NOT NULL",
    spark.EqualTo: "{0} = {1}",
    spark.EqualNullSafe: "{0} IS NOT DISTINCT FROM {1}",
    spark.LessThan: "{0} < {1}",
    spark.LessThanOrEqual: "{0} <= {1}",
    spark.GreaterThan: "{0} > {1}",
    spark.GreaterThanOrEqual: "{0} >= {1}",
    spark.In: "{0} IN ({1})",
    spark.StringStartsWith: "starts_with({0}, {1})",
    spark.StringEndsWith: "ends_with({0}, {1})",
    spark.StringContains: "contains({0}, {1})",
}


def to_sql(condition: Any, stored: Mapping[str, pa.Field], schema: StructType) -> str | None:
    """Returns a filter as a predicate, or None if Spark must evaluate it.

    ``stored`` holds the files' own fields, by the names that they have in ``schema``.
    """
    if isinstance(condition, spark.Not):
        inner = to_sql(condition.child, stored, schema)
        return inner and f"NOT ({inner})"
    template = _TEMPLATES.get(type(condition))
    column = template and _column(condition.attribute, stored, schema)
    if not template or not column:
        return None
    path, kind = column
    if isinstance(condition, (spark.IsNull, spark.IsNotNull)):
        return template.format(path)
    values = condition.value if isinstance(condition, spark.In) else [condition.value]
    literals = [literal for value in values if (literal := _literal(value, kind))]
    return template.format(path, ", ".join(literals)) if 0 < len(literals) == len(values) else None


def _column(
    attribute: tuple[str, ...], stored: Mapping[str, pa.Field], schema: StructType
) -> tuple[str, pa.DataType] | None:
    """Returns a field's path in SQL and its type, if Spark sees its values as they are stored."""
    first, *rest = attribute
    if first not in stored:
        return None
    field = stored[first]
    try:
        if spark_type(field.type, first) != schema[first].dataType:
            return None
    except BroadheadError:
        return None
    names, kind = [field.name, *rest], field.type
    for name in rest:
        if not isinstance(kind, pa.StructType):
            return None
        kind = kind.field(name).type
    if not all(names):
        return None  # SQL has no empty name
    return ".".join(_quote(name, '"') for name in names), kind


def _literal(value: Any, kind: pa.DataType) -> str | None:
    if isinstance(kind, pa.DictionaryType):
        kind = kind.value_type
    if value is None:
        return "NULL"
    if pa.types.is_boolean(kind):
        return "TRUE" if value else "FALSE"
    if pa.types.is_integer(kind):
        return str(int(value))
    if pa.types.is_float32(kind) or pa.types.is_float64(kind):
        return _cast(repr(float(value)), "DOUBLE")
    if pa.types.is_decimal128(kind) and 0 <= kind.scale <= kind.precision:
        return _cast(f"{value:f}", f"DECIMAL({kind.precision}, {kind.scale})")
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return _quote(value, "'")
    if pa.types.is_date32(kind):
        return _cast(value.isoformat(), "DATE")
    if pa.types.is_timestamp(kind) and kind.unit == "us":
        # Spark gives an instant with its offset, and a local time without one.
        return _cast(value.isoformat(" "), "TIMESTAMPTZ" if kind.tz else "TIMESTAMP")
    return None


def _cast(text: str, kind: str) -> str:
    return f"CAST('{text}' AS {kind})"


def _quote(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark
