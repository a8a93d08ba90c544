"""Offline training of the paper's Seq2Seq, in two phases."""
