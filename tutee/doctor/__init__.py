"""`tutee doctor`, which checks what can go wrong before the first message. It starts no bot and fetches no weights."""
