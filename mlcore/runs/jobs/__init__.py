"""Work in the background: runs, batches of trials, and the queue that shares the processor."""
