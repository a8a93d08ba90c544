"""Reading and writing files of lessons."""
