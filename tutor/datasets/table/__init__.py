"""A learner's own table: from its bytes to a sheet, its columns, and a data set."""
