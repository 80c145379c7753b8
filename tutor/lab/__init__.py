"""The learner's models and runs: finding them, training them and keeping them."""
