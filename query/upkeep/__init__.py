"""Commands that change a built index without a model."""
