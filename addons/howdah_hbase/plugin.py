"""What the HBase add-on offers."""

from howdah.hookspecs import hookimpl


@hookimpl
def howdah_commands() -> dict[str, str]:
    return {"hbase": "howdah_hbase.commands:hbase"}


@hookimpl
def howdah_table_stores() -> dict[str, str]:
    return {"hbase": "howdah_hbase.connect:connect"}


@hookimpl
def howdah_input_formats() -> dict[str, str]:
    return {"hbase": "howdah_hbase.input:HBaseInput"}


@hookimpl
def howdah_output_formats() -> dict[str, str]:
    return {"hbase": "howdah_hbase.output:HBaseOutput"}


@hookimpl
def howdah_sandbox_services() -> dict[str, str]:
    return {"hbase": "howdah_hbase.sandbox:HBaseService"}


@hookimpl
def howdah_cluster_checks() -> dict[str, str]:
    return {"HBase": "howdah_hbase.check:check"}
