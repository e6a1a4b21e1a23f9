"""The ways to run a model's layers. Each is a class with `states(batch, top)`."""
