"""One module for each command: parses its options, calls an operation, prints the result."""
