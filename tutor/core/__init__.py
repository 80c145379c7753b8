"""The ideas that every other folder shares: experiments, runs, targets, options and replies."""
