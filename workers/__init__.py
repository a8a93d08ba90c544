"""The RQ worker and its job. Only workers hold or change weights."""
