"""The sense spaces that come with ctxsim, and finding a model's."""
