"""HBase's messages, under the names that its .proto files give them."""

from howdah_hbase.client.wire import Message

# RPC.proto
UserInformation = Message(effective_user=1)
VersionInfo = Message(
    version=1, url=2, revision=3, user=4, date=5, src_checksum=6, version_major=7, version_minor=8
)
ConnectionHeader = Message(user_info=1, service_name=2, cell_block_codec_class=3, version_info=5)
CellBlockMeta = Message(length=1)
RequestHeader = Message(call_id=1, method_name=3, request_param=4, cell_block_meta=5, timeout=7)
ResponseHeader = Message(call_id=1, exception=2)
ExceptionResponse = Message(exception_class_name=1, stack_trace=2, do_not_retry=5)

# HBase.proto and ZooKeeper.proto
TableName = Message(namespace=1, qualifier=2)
TableSchema = Message(table_name=1, column_families=3)
ColumnFamilySchema = Message(name=1)
TableState = Message(state=1)
RegionInfo = Message(region_id=1, table_name=2, start_key=3, end_key=4, offline=5, split=6)
RegionSpecifier = Message(type=1, value=2)
TimeRange = Message(start=1, to=2)
NameBytesPair = Message(name=1, value=2)
ServerName = Message(host_name=1, port=2)
ServerNode = Message(server=1)  # Both MetaRegionServer and Master.

# Client.proto
Column = Message(family=1, qualifier=2)
Scan = Message(
    column=1,
    start_row=3,
    stop_row=4,
    filter=5,
    time_range=6,
    cache_blocks=8,
    max_result_size=10,
    reversed=15,
    include_start_row=21,
    include_stop_row=22,
)
ScanRequest = Message(
    region=1,
    scan=2,
    scanner_id=3,
    number_of_rows=4,
    close_scanner=5,
    next_call_seq=6,
    client_handles_partials=7,
    client_handles_heartbeats=8,
)
ScanResponse = Message(
    cells_per_result=1,
    scanner_id=2,
    more_results=3,
    partial_flag_per_result=7,
    more_results_in_region=8,
)
MutationProto = Message(mutate_type=2, associated_cell_count=8)
Action = Message(mutation=2)
RegionAction = Message(region=1, action=3)
MultiRequest = Message(regionAction=1)
MultiResponse = Message(regionActionResult=1)
RegionActionResult = Message(resultOrException=1, exception=2)
ResultOrException = Message(exception=3)

# Filter.proto and Comparator.proto
Named = Message(name=1, serialized=2)  # Both Filter and Comparator.
FilterList = Message(operator=1, filters=2)
CompareFilter = Message(compare_op=1, comparator=2)
RowFilter = Message(compare_filter=1)
SingleColumnValueFilter = Message(
    column_family=1,
    column_qualifier=2,
    compare_op=3,
    comparator=4,
    filter_if_missing=5,
    latest_version_only=6,
)
KeyOnlyFilter = Message(len_as_val=1)
ByteArrayComparable = Message(value=1)
BinaryComparator = Message(comparable=1)  # BinaryPrefixComparator too.
RegexStringComparator = Message(pattern=1, pattern_flags=2, charset=3)

# Master.proto, Admin.proto and ClusterStatus.proto
TableRequest = Message(table_name=1)  # GetTableDescriptors, GetTableState and GetRegionLoad.
GetTableDescriptorsResponse = Message(table_schema=1)
GetTableStateResponse = Message(table_state=1)
GetRegionLoadResponse = Message(region_loads=1)
RegionLoad = Message(region_specifier=1, store_uncompressed_size_MB=4, mem_store_size_MB=6)
CreateTableRequest = Message(table_schema=1, split_keys=2)
Procedure = Message(proc_id=1)  # CreateTableResponse and GetProcedureResultRequest.
GetProcedureResultResponse = Message(state=1, exception=5)
ForeignExceptionMessage = Message(generic_exception=2)
GenericExceptionMessage = Message(class_name=1, message=2)
GetClusterStatusRequest = Message(options=1)
GetClusterStatusResponse = Message(cluster_status=1)
ClusterStatus = Message(hbase_version=1, servers_name=11)
HBaseVersionFileContent = Message(version=1)
