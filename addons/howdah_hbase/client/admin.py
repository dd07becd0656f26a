"""Questions about tables and the cluster, and creating a table."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from howdah_hbase.client import messages as pb
from howdah_hbase.client.rpc import Address, Refused, server_error
from howdah_hbase.client.scanner import Region
from howdah_hbase.client.session import Session, address_of

_ENABLED = 0
_RUNNING = 1
_VERSION, _SERVERS = 0, 10


def table_name(table: str) -> bytes:
    namespace, _, qualifier = table.rpartition(":")
    return pb.TableName(namespace=namespace or "default", qualifier=qualifier)


def families_by_table(session: Session, only: str | None = None) -> dict[str, list[bytes]]:
    request = pb.TableRequest(table_name=only and table_name(only))
    reply = pb.GetTableDescriptorsResponse.read(_ask(session, "GetTableDescriptors", request))
    tables = {}
    for schema in map(pb.TableSchema.read, reply.all("table_schema")):
        name = pb.TableName.read(schema.bytes("table_name"))
        table = f"{name.text('namespace')}:{name.text('qualifier')}".removeprefix("default:")
        families = map(pb.ColumnFamilySchema.read, schema.all("column_families"))
        tables[table] = [family.bytes("name") for family in families]
    return tables


def is_enabled(session: Session, table: str) -> bool:
    reply = _ask(session, "GetTableState", pb.TableRequest(table_name=table_name(table)))
    state = pb.TableState.read(pb.GetTableStateResponse.read(reply).bytes("table_state"))
    return state.number("state") == _ENABLED


def region_sizes(session: Session, table: str, regions: Iterable[Region]) -> dict[bytes, int]:
    """Return whole megabytes by region name."""
    request, sizes = pb.TableRequest(table_name=table_name(table)), {}
    for server in {region.server for region in regions}:
        with suppress(Refused):  # Under access control, only administrators may ask.
            reply = session.channel(server, "AdminService").call("GetRegionLoad", request)
            loads = pb.GetRegionLoadResponse.read(reply).all("region_loads")
            for load in map(pb.RegionLoad.read, loads):
                name = pb.RegionSpecifier.read(load.bytes("region_specifier")).bytes("value")
                stored = load.number("store_uncompressed_size_MB")
                sizes[name] = stored + load.number("mem_store_size_MB")
    return sizes


def cluster_status(session: Session) -> tuple[str, list[Address]]:
    """Return HBase's version, and its live region servers."""
    request = pb.GetClusterStatusRequest(options=[_VERSION, _SERVERS])
    reply = pb.GetClusterStatusResponse.read(_ask(session, "GetClusterStatus", request))
    status = pb.ClusterStatus.read(reply.bytes("cluster_status"))
    version = pb.HBaseVersionFileContent.read(status.bytes("hbase_version")).text("version")
    return version, sorted(map(address_of, status.all("servers_name")))


def create_table(
    session: Session, table: str, families: Iterable[str], splits: Sequence[bytes] = ()
) -> None:
    columns = [pb.ColumnFamilySchema(name=family) for family in families]
    schema = pb.TableSchema(table_name=table_name(table), column_families=columns)
    request = pb.CreateTableRequest(table_schema=schema, split_keys=sorted(set(splits)))
    run_procedure(session, "CreateTable", request)


def run_procedure(session: Session, method: str, request: bytes) -> None:
    """Have the master start something, and wait for its end."""
    procedure = pb.Procedure(
        proc_id=pb.Procedure.read(_ask(session, method, request)).number("proc_id")
    )
    while True:
        result = pb.GetProcedureResultResponse.read(_ask(session, "getProcedureResult", procedure))
        if result.number("state") != _RUNNING:
            break
        time.sleep(0.05)
    if result.all("exception"):
        foreign = pb.ForeignExceptionMessage.read(result.bytes("exception"))
        fault = pb.GenericExceptionMessage.read(foreign.bytes("generic_exception"))
        raise server_error(fault.text("class_name"), fault.text("message"), is_final=True)


def _ask(session: Session, method: str, request: bytes) -> bytes:
    return session.retry(lambda: session.master().call(method, request))
