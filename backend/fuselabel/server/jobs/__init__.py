"""Background work. The database is the record; a message only says that there is some."""
