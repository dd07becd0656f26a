"""A real Hadoop cluster on this machine's loopback. Start from `sandbox.control.Sandbox`."""
