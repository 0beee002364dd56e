"""Runs the command as `python -m lungline.core.cli`."""

from .main import main

if __name__ == "__main__":
    main(prog_name="lungline")
