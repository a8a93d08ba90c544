"""What each `tutee` command does."""
