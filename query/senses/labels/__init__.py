"""The user's own senses: what she has labelled, and the labels of the other uses that follow from it."""
