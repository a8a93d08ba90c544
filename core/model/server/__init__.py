"""Gets candidates from an OpenAI-compatible server, in place of a backbone."""
