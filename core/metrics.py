"""Prometheus metrics. They are served only if TUTEE_METRICS_PORT is set, and their labels hold no user's text."""

from prometheus_client import Counter, Histogram

EVENTS = Counter("tutee_events", "Events stored", ["platform", "kind"])
DELIVERIES = Counter("tutee_deliveries", "Tries at sending a message", ["platform", "result"])
TASK_SECONDS = Histogram("tutee_task_seconds", "Time that a worker spent on a task", ["kind"])
TASK_FAILURES = Counter("tutee_task_failures", "Tries at a task that failed", ["kind"])
