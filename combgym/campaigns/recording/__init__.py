"""From a filled sheet, a table or a dict to entries of the log, each measurement once."""
