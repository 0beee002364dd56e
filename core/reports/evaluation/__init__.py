"""An evaluation as tables and a PDF."""
