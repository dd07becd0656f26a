"""What the Spark add-on offers. Every command imports this, so it imports next to nothing."""

from howdah.hookspecs import hookimpl


@hookimpl
def howdah_component_types() -> dict[str, str]:
    return {"spark.configuration": "howdah_spark.cluster:SparkConfiguration"}


@hookimpl
def howdah_engines() -> dict[str, str]:
    return {"spark": "howdah_spark.engine:SparkEngine"}
