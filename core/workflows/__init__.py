"""What people do with a library. Pages and commands reach it only through here."""
