"""A learner's own table. It lists no SUBJECTS: each file becomes one of its own."""
