"""One reader for each kind of file. Only the one in use is imported."""
