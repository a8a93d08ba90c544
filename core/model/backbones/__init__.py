"""The language models that write replies. `protocol.py` says what a new one must provide."""
