"""The paper's LSTM Seq2Seq, and its offline training in two phases."""
