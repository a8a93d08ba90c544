"""The language models that write replies, behind one protocol."""
