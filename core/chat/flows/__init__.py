"""The conversations that take several steps: offers, reactions, drills, undoing and files."""
