"""Measuring the classifier on labelled messages, beside textbook naive Bayes.

`examples` reads the messages, `protocols` collects an answer for each, and `metrics` turns
answers into figures, which `terminal` and `report` present.
"""
