"""The use cases of workers: claiming work, recording its results, the caches, and the roster."""
