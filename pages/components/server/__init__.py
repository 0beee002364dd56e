"""The web server around the pages: who may reach it, and what it logs."""
