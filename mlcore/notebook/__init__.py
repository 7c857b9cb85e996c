"""What a notebook needs: tables and charts of a model, and the dashboard on a frame."""
