"""Platform events in, platform messages out. No rules, no torch."""
