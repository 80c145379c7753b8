"""The glossary and the FAQ, and the search that answers a question from them."""
