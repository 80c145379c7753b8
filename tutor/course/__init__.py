"""Markdown as lessons: parsing, grading and progress."""
