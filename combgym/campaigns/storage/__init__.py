"""The campaign file: an SQLite database to which rows are only ever added."""
