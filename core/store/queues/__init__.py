"""What waits to be done or sent, and the workers that are alive to do it."""
