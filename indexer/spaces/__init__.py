"""Fitting a sense space."""
