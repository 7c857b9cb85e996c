"""What the Learn page's lessons compute, a file for each. All of their data is synthetic."""
