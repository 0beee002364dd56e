"""The pages' pieces: common ones, the player, the server, and a folder for each page."""
