"""The command line: argument parsing and display, with one module per command."""
