"""Every sentence that a person reads in a chat, and how the rules' typed messages become text."""
