"""The use cases, which join the rules to the store. Bots, workers and commands all go through them."""
