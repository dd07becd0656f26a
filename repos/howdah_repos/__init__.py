"""Where modules come from: Git repositories, workspaces and plain folders."""
