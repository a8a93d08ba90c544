"""How well lessons stick, generalise and stay in their place. docs/learning.md shows the results."""
