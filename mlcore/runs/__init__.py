"""What the dashboard works on: runs and studies in the background, and all that is kept of them."""
