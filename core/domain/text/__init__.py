"""What people write: plain text, its formatting, and the phrases that say nothing by themselves."""
