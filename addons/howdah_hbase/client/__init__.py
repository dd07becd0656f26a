"""A client for HBase's own RPC protocol. Tasks talk to region servers, with no gateway between."""
