"""What can be seen in a run: its answers, score, finding and views."""
