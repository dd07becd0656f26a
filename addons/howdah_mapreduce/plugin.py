"""What the MapReduce layer offers, through the same hooks as any add-on."""

from howdah.hookspecs import hookimpl

_FORMATS = "howdah_mapreduce.formats"


@hookimpl
def howdah_component_types() -> dict[str, str]:
    return {
        "mapreduce.job": "howdah_mapreduce.component:JobType",
        "streaming.job": "howdah_mapreduce.streaming.component:StreamingType",
    }


@hookimpl
def howdah_commands() -> dict[str, str]:
    files = {
        "new": ["new"],
        "run": ["run"],
        "history": ["runs", "status", "logs", "report"],
        "control": ["kill", "attach", "resume", "rerun"],
    }
    return {it: f"howdah_mapreduce.cli.{file}:{it}" for file in files for it in files[file]}


@hookimpl
def howdah_engines() -> dict[str, str]:
    return {"local": "howdah_mapreduce.local.engine:LocalEngine"}


@hookimpl
def howdah_file_systems() -> dict[str, str]:
    return {"file": "howdah_mapreduce.storage.localfs:connect"}


@hookimpl
def howdah_input_formats() -> dict[str, str]:
    return {
        "bytes": f"{_FORMATS}.text:BytesInput",
        "csv": f"{_FORMATS}.csv:CsvInput",
        "file": f"{_FORMATS}.whole:FileInput",
        "jsonl": f"{_FORMATS}.jsonl:JsonlInput",
        "mbox": f"{_FORMATS}.mbox:MboxInput",
        "parquet": f"{_FORMATS}.parquet:ParquetInput",
        "text": f"{_FORMATS}.text:TextInput",
        "tsv": f"{_FORMATS}.csv:TsvInput",
    }


@hookimpl
def howdah_output_formats() -> dict[str, str]:
    return {
        "bytes": f"{_FORMATS}.text:BytesOutput",
        "csv": f"{_FORMATS}.csv:CsvOutput",
        "jsonl": f"{_FORMATS}.jsonl:JsonlOutput",
        "parquet": f"{_FORMATS}.parquet:ParquetOutput",
        "text": f"{_FORMATS}.text:TextOutput",
        "tsv": f"{_FORMATS}.csv:TsvOutput",
    }
