"""The labels that mean something to spamnb itself."""

SPAM = "spam"
HAM = "ham"
UNSURE = "unsure"
