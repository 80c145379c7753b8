"""A folder for each subject: its data, its default network and recipe, and what it has to say."""
