"""The study in a browser: a shell that runs the commands and shows their files."""
