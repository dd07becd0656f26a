"""From a job and its inputs to steps, splits and reducers."""
