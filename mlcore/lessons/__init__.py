"""What the Lessons page's lessons compute, a file for each. All of their data is synthetic."""
