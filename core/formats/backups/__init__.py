"""The file that `tutee backup` writes and `tutee restore` reads. `writing.py` describes its format."""
