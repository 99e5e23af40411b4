"""Tasks and their true answers, word lists, generators and file readers."""
