"""One module for each thing that a user does. Each returns a result and prints nothing."""
