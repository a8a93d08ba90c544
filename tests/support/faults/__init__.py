"""A seeded fault run: people teach through both bots while everything around them fails. Start at run.py."""
