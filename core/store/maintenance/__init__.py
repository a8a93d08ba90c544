"""The server as a whole: its state and room, its file, backups and migration."""
