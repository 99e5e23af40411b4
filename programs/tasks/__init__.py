"""The tasks that are no single edit of a word: lists, sentences, texts and requests."""
