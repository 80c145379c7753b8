"""The worker process, where Keras trains, measures and predicts."""
